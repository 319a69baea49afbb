//! The result of an evaluation in a few sentences, which its page starts with.

use super::score::{Results, Score};
use crate::review::text::counted;
use crate::runtime::report::dollars;

/// The first sentence says which workflow did best, if there are several. Then comes a sentence for each workflow.
pub fn headline(results: &Results) -> Vec<String> {
    comparison(results).into_iter().chain(results.scores.iter().map(outcome)).collect()
}

/// Compares the first workflow with the best of the others, since only differences from the first have intervals.
fn comparison(results: &Results) -> Option<String> {
    let (first, others) = results.scores.split_first().filter(|(first, _)| first.defects > 0)?;
    let f1 = |score: &Score| score.measures.f1.map_or(0.0, |f1| f1.value);
    let rival = others.iter().rev().max_by(|one, other| f1(one).total_cmp(&f1(other)))?;
    let difference = rival.difference.as_ref()?.f1?;
    let (best, other) = if f1(rival) > f1(first) { (rival, first) } else { (first, rival) };
    let best_f1 = percent(f1(best));
    let other_f1 = percent(f1(other));
    if best_f1 == other_f1 {
        return Some(format!("{} and {} did equally well, with an F1 of {best_f1}.", best.workflow, other.workflow));
    }
    let scores = format!("with an F1 of {best_f1} against {other_f1} for {}", other.workflow);
    Some(match difference.low > 0.0 || difference.high < 0.0 {
        true => format!("{} did best, {scores}.", best.workflow),
        false => format!("{} scored highest, {scores}, but on these cases that could be chance.", best.workflow),
    })
}

fn outcome(score: &Score) -> String {
    let Score { workflow, found, defects, findings, failed, reviews, measures, .. } = score;
    let mut sentence = match *defects {
        0 => format!("{workflow} reported {} on changes without defects", counted(*findings, "finding")),
        defects => {
            let others = counted(findings - found, "other finding");
            format!("{workflow} found {found} of {} and reported {others}", counted(defects, "defect"))
        }
    };
    if let Some(cost) = measures.cost.filter(|cost| cost.value > 0.0) {
        sentence += &format!(", at {} a review", dollars(cost.value));
    }
    if *failed > 0 {
        sentence += &format!("; {failed} of its {} failed", counted(*reviews, "review"));
    }
    sentence + "."
}

fn percent(share: f64) -> String {
    format!("{:.0}%", (share * 100.0).round())
}
