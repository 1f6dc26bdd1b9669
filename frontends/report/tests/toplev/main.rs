//! toplev's layouts, against its own output and on made-up rows.

mod faults;
mod made_up;
mod names;
mod records;
mod samples;
