//! Markdown tables, padded so that they also read well in a terminal.

use std::env::consts::{ARCH, OS};
use std::time::Duration;

use super::outcome::{self, Outcome};
use super::times;
use crate::contender::Contender;
use crate::goal::Rival;
use crate::row::{Row, cpus};
use crate::sample::Metric;

/// One line of a table: each cell with its column's heading.
type Line = Vec<(String, Option<String>)>;

/// The whole report: for each group, the verdicts and then every contender's figures.
pub(crate) fn markdown(outcomes: &[Outcome], rounds: usize, window: Duration) -> String {
    let mut blocks = vec![format!(
        "Medians of {rounds} rounds of {window:?} on {} CPUs ({ARCH}, {OS}). Wall and CPU times \
         are per task. \"vs\" is the other's figure over ours, so above 1× we are ahead.\n",
        cpus()
    )];
    for group in outcomes.chunk_by(|a, b| a.row.group == b.row.group) {
        blocks.push(format!("## {}\n", group[0].row.group));
        blocks.extend(table(by_metric(group, verdict)));
        if let Some((mean, rows)) = outcome::headline(group) {
            blocks.push(format!(
                "Geometric mean against spawn_blocking over {rows} solo, burst and crowd rows: {}\n",
                times(mean)
            ));
        }
        for (caption, lines) in [
            ("Every peer (wall / CPU):", by_metric(group, peers)),
            (
                "Every interface (wall / CPU, and wall time as a multiple of the `fn` form's):",
                interfaces(group),
            ),
        ] {
            blocks.extend(table(lines).map(|table| format!("{caption}\n\n{table}")));
        }
    }
    blocks.join("\n")
}

/// The rows and who runs on each.
pub(crate) fn listing(rows: &[Row]) -> String {
    let lines = rows.iter().map(|row| {
        let contenders: Vec<_> = row.contenders.iter().map(Contender::to_string).collect();
        vec![
            ("row".into(), Some(row.name())),
            ("threads".into(), Some(row.threads.to_string())),
            ("contenders".into(), Some(contenders.join(","))),
        ]
    });
    table(lines.collect()).unwrap_or_default()
}

/// One line for each metric of each row, unless `cells` has nothing to say of it.
fn by_metric(group: &[Outcome], cells: fn(&Outcome, Metric) -> Option<Line>) -> Vec<Line> {
    let mut lines = Vec::new();
    for outcome in group {
        for &metric in outcome.row.shape.metrics() {
            let names = vec![
                ("row".into(), Some(outcome.row.label.into())),
                ("measure".into(), Some(metric.label().into())),
            ];
            lines.extend(cells(outcome, metric).map(|cells| [names, cells].concat()));
        }
    }
    lines
}

fn verdict(outcome: &Outcome, metric: Metric) -> Option<Line> {
    let subject = outcome.row.subject;
    let ours = metric.format(outcome.median(subject, metric)?);
    let cpu = outcome.median(subject, Metric::Cpu);
    let spread = outcome.spread(metric);
    let best = outcome.best_peer(metric);
    let versus = |rival| outcome.advantage(rival, metric).map(times);

    let goals = outcome.row.goals.iter().filter(|it| it.metric == metric);
    let (goals, met): (Vec<_>, Vec<_>) = goals
        .map(|&goal| {
            let met = match outcome.meets(goal) {
                Some(true) => "yes",
                Some(false) => "**no**",
                None => "–",
            };
            (goal.bound.to_string(), met)
        })
        .unzip();

    let cells = [
        ("ours", Some(ours)),
        ("spread", spread.map(|it| format!("{:.0}%", it * 100.0))),
        ("our CPU", cpu.map(|it| Metric::Cpu.format(it))),
        (
            "best peer",
            best.map(|(peer, value)| format!("{} {peer}", metric.format(value))),
        ),
        ("vs best", versus(Rival::BestPeer)),
        (
            "vs spawn_blocking",
            versus(Rival::Named(Contender::SpawnBlocking)),
        ),
        ("goal", Some(goals.join("; "))),
        ("met", Some(met.join("; "))),
    ];
    Some(cells.map(|(heading, cell)| (heading.into(), cell)).into())
}

fn peers(outcome: &Outcome, metric: Metric) -> Option<Line> {
    outcome.best_peer(metric)?;
    let contenders = outcome.row.contenders.iter();
    let cells = contenders.map(|&it| (it.to_string(), figures(outcome, it, metric)));
    Some(cells.collect())
}

fn interfaces(group: &[Outcome]) -> Vec<Line> {
    let lines = Contender::INTERFACES.iter().filter_map(|&interface| {
        let cells = group.iter().filter_map(|outcome| {
            let mut cell = figures(outcome, interface, Metric::Wall)?;
            if let Some(cost) = outcome.advantage(Rival::Named(interface), Metric::Wall) {
                cell += &format!(" ({})", times(cost));
            }
            Some((outcome.row.label.into(), Some(cell)))
        });
        let mut line = vec![("interface".into(), Some(interface.to_string()))];
        line.extend(cells);
        (line.len() > 1).then_some(line)
    });
    lines.collect()
}

/// A contender's median, with its CPU time beside a wall time.
fn figures(outcome: &Outcome, contender: Contender, metric: Metric) -> Option<String> {
    let format = |metric: Metric| Some(metric.format(outcome.median(contender, metric)?));
    match metric {
        Metric::Wall => Some(format!("{} / {}", format(metric)?, format(Metric::Cpu)?)),
        _ => format(metric),
    }
}

/// Lays out the columns that have any value, in order of appearance.
fn table(lines: Vec<Line>) -> Option<String> {
    let mut headings: Vec<&str> = Vec::new();
    for (heading, _) in lines.iter().flatten() {
        if !headings.contains(&heading.as_str()) {
            headings.push(heading);
        }
    }

    let mut text = vec![String::from("|"); lines.len() + 2];
    for heading in headings {
        let cells: Vec<_> = lines
            .iter()
            .map(|line| line.iter().find(|(it, _)| it == heading)?.1.as_deref())
            .collect();
        let Some(widest) = cells.iter().flatten().map(|it| it.chars().count()).max() else {
            continue;
        };
        let width = widest.max(heading.len());
        let rule = "-".repeat(width);
        let column = [Some(heading), Some(&rule)].into_iter().chain(cells);
        for (line, cell) in text.iter_mut().zip(column) {
            *line += &format!(" {:width$} |", cell.unwrap_or("–"));
        }
    }
    (!lines.is_empty()).then(|| text.join("\n") + "\n")
}
