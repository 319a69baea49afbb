//! Renders eval.html, a self-contained page with the result, a plot of quality against cost, and the tables.

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde_json::{Value as Json, json};

use super::bootstrap::Estimate;
use super::headline::headline;
use super::score::{Results, Score};
use super::tables::{by_case, summary, tables};
use crate::runtime::app::Error;

const TEMPLATE: &str = include_str!("page.html");

pub fn page(results: &Results) -> Result<String, Error> {
    let mut tables = tables(results);
    tables.push(by_case(results));
    let content = json!({"suite": results.method.suite, "headline": headline(results), "missing": results.missing,
        "summary": summary(results), "plot": plot(results), "tables": tables});
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    let page = environment.render_str(TEMPLATE, minijinja::Value::from(Serde(&content)));
    page.map_err(|error| Error::usage(format!("cannot make the page: {error}"), None))
}

/// The plot's data, with positions as fractions of their axis. If a price is unknown or all are zero, it plots tokens.
fn plot(results: &Results) -> Json {
    let costs: Option<Vec<Estimate>> = results.scores.iter().map(|score| score.measures.cost).collect();
    let in_dollars = costs.is_some_and(|costs| costs.iter().any(|cost| cost.value > 0.0));
    let price = |score: &Score| if in_dollars { score.measures.cost } else { score.measures.tokens };
    let max = results.scores.iter().filter_map(price).map(|price| price.high).fold(0.0, f64::max);
    let step = round_step(if max > 0.0 { max / 4.0 } else { 1.0 });
    let steps = (max / step).floor() as u32 + 1;
    let end = step * f64::from(steps);
    let digits = (-step.log10().floor()).max(0.0) as usize;

    let tick =
        |count| json!({"at": f64::from(count) * step / end, "label": format!("{:.digits$}", f64::from(count) * step)});
    let point = |score: &Score| {
        let x = price(score).map(|it| Estimate { value: it.value / end, low: it.low / end, high: it.high / end });
        json!({"name": score.workflow, "x": x, "y": score.measures.f1})
    };
    json!({
        "unit": if in_dollars { "Dollars" } else { "Tokens" },
        "ticks": (0..=steps).map(tick).collect::<Vec<_>>(),
        "points": results.scores.iter().map(point).collect::<Vec<_>>(),
    })
}

/// The smallest number from `min` up that is 1, 2 or 5 times a power of ten.
fn round_step(min: f64) -> f64 {
    let power = 10_f64.powf(min.log10().floor());
    [1.0, 2.0, 5.0].map(|first| first * power).into_iter().find(|step| *step >= min).unwrap_or(10.0 * power)
}
