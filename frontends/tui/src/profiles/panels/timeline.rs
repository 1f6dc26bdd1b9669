//! A lane for each thread, above an axis.

use pmuscope_profile::{Activity, Lane};
use pmuscope_report::{counted, duration};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::palette::{CURSOR, FAINT, KEY, PART, PLAIN, WARNING};
use crate::profiles::timeline::{LABEL_WIDTH, Picker, Timeline, instant};
use crate::text::{draw_ends, draw_line, shortened, span};

const RUNNING: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const RUNNABLE: (char, Style) = ('▚', WARNING);
const WAITING: (char, Style) = ('┄', PART);
const BUSY: Style = Style::new().green();

/// Draws the lanes in `area`, and the axis in the row below it.
pub(super) fn draw(
    timeline: &Timeline<'_>,
    picker: Option<Picker>,
    screen: &mut Buffer,
    area: Rect,
    axis: Rect,
) {
    let first = picker.map_or(0, |it| it.first_lane(area.height));
    for (row, (number, lane)) in area.rows().zip(timeline.lanes.iter().enumerate().skip(first)) {
        let is_chosen = picker.is_some_and(|it| it.lane == number);
        let label = span(label(lane), if is_chosen { KEY.reversed() } else { PLAIN });
        let cells = lane.cells.iter().enumerate().map(|(column, &activity)| {
            let (glyph, style) = glyph(activity);
            let is_picked = picker.is_some_and(|it| it.columns().contains(&column));
            Span::styled(glyph.to_string(), if is_picked { style.patch(CURSOR) } else { style })
        });
        draw_line(screen, row, &[label, Span::raw(" ")].into_iter().chain(cells).collect());
    }
    let time = |at: u64| {
        span(instant(at - timeline.origin, timeline.span.end - timeline.span.start), FAINT)
    };
    let threads = counted(timeline.lanes.len() as u64, "thread").to_string();
    let mut left =
        vec![span(shortened(&threads, LABEL_WIDTH.into()), FAINT), time(timeline.span.start)];
    if timeline.lanes.iter().flat_map(|it| &it.cells).any(|it| it.waiting + it.runnable > 0.0) {
        for ((glyph, style), word) in
            [((RUNNING[7], BUSY), "running"), (RUNNABLE, "runnable"), (WAITING, "waiting")]
        {
            left.extend([
                span(format_args!("  {glyph}"), style),
                span(format_args!(" {word}"), FAINT),
            ]);
        }
    }
    draw_ends(screen, axis, &left.into(), &time(timeline.span.end).into());
}

/// The status line while a range is chosen.
pub(super) fn status(timeline: &Timeline<'_>, picker: Picker) -> Line<'static> {
    let range = timeline.range(&picker.columns());
    let length = range.end - range.start;
    let [from, to] = [range.start, range.end].map(|it| instant(it - timeline.origin, length));
    span(format_args!("From {from} to {to}: {}", duration(length as f64)), KEY).into()
}

fn label(lane: &Lane<'_>) -> String {
    let id = lane.tid.or(lane.pid).map(|id| format!(" {id}")).unwrap_or_default();
    let room = usize::from(LABEL_WIDTH - 1).saturating_sub(id.len());
    shortened(lane.comm.unwrap_or_default(), room) + &id
}

/// A bar for the share of running, unless another state far outweighs it.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it saturates")]
fn glyph(Activity { running, runnable, waiting }: Activity) -> (char, Style) {
    if runnable > 3.0 * running && runnable >= waiting {
        RUNNABLE
    } else if waiting > 15.0 * running {
        WAITING
    } else if running > 0.0 {
        let style = if runnable > running / 3.0 { RUNNABLE.1 } else { BUSY };
        (RUNNING[((running * 8.0).round() as usize).clamp(1, 8) - 1], style)
    } else {
        (' ', PLAIN)
    }
}
