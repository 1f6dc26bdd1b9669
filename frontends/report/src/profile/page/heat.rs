//! The metrics that the page's flame graph can be coloured by.

use pmuscope_profile::View;
use serde::Serialize;

use crate::profile::Heat;
use crate::profile::colour::Colour;
use crate::profile::script::Texts;

#[derive(Serialize)]
pub(super) struct Colouring {
    title: String,
    /// Whether it was asked for, and so is shown first.
    chosen: bool,
    legend: Vec<(String, String)>,
    /// Each a function's name, its library, its colour and its value.
    functions: Vec<(usize, Option<usize>, usize, String)>,
}

/// A colouring for each of a view's metrics that some function has a value of.
pub(super) fn colourings<'p>(view: &View<'p>, texts: &mut Texts<'p>) -> Vec<Colouring> {
    let count = view.entries().first().map_or(0, |entry| entry.metrics().len());
    let heats = if count > 0 { Heat::of_each(view, 0..count) } else { Vec::new() };
    let colouring = |(metric, heat): (usize, Heat<'p>)| {
        let function = |(name, library): (&str, Option<&str>)| {
            let (place, value) = heat.at(name, library)?;
            Some((
                texts.add(name),
                library.map(|it| texts.add(it)),
                texts.add(Colour::of_heat(place)),
                value.to_owned(),
            ))
        };
        Colouring {
            functions: heat.names().into_iter().filter_map(function).collect(),
            legend: heat
                .legend()
                .into_iter()
                .map(|(colour, text)| (text, colour.to_string()))
                .collect(),
            chosen: view.query().order().is_some_and(|it| it.metric == metric),
            title: heat.title,
        }
    };
    heats.into_iter().enumerate().map(colouring).filter(|it| !it.functions.is_empty()).collect()
}
