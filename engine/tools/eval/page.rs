//! The results as one page that needs nothing else, with a plot of quality against cost.

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde_json::{Value as Json, json};

use super::bootstrap::Estimate;
use super::score::{Results, Score};
use super::tables::{by_case, summary, tables};
use crate::runtime::app::Error;

const TEMPLATE: &str = include_str!("page.html");

pub fn page(results: &Results) -> Result<String, Error> {
    let mut tables = tables(results);
    tables.push(by_case(results));
    let content =
        json!({"suite": results.method.suite, "summary": summary(results), "plot": plot(results), "tables": tables});
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    let page = environment.render_str(TEMPLATE, minijinja::Value::from(Serde(&content)));
    page.map_err(|error| Error::usage(format!("cannot make the page: {error}"), None))
}

/// Every place is a share of its axis. Where a price is unknown or all is free, tokens stand in for dollars.
fn plot(results: &Results) -> Json {
    let costs: Option<Vec<Estimate>> = results.scores.iter().map(|score| score.measures.cost).collect();
    let in_dollars = costs.is_some_and(|costs| costs.iter().any(|cost| cost.value > 0.0));
    let price = |score: &Score| if in_dollars { score.measures.cost } else { score.measures.tokens };
    let most = results.scores.iter().filter_map(price).map(|price| price.high).fold(0.0, f64::max);
    let step = round_step(if most > 0.0 { most / 5.0 } else { 1.0 });
    let steps = (most / step).floor() as u32 + 1;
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

/// The next number that starts with 1, 2 or 5.
fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].map(|first| first * power).into_iter().find(|step| *step >= least).unwrap_or(10.0 * power)
}
