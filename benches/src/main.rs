//! Measures offload beside other thread pools. The README beside this package gives the method.
//!
//! A [row](row::Row) of the [catalogue] is a workload. The [runner] starts one process for each
//! [contender] and round, in which a [driver] submits [work] and takes a
//! [sample](sample::Sample). The [report] compares the medians with the row's [goals](goal).

mod allocations;
mod catalogue;
mod contender;
mod driver;
mod goal;
mod report;
mod row;
mod runner;
mod sample;
mod work;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser, Subcommand};

use crate::contender::Contender;
use crate::row::Row;

const SMOKE_WINDOW: Duration = Duration::from_millis(2);

/// Measures offload beside other thread pools and prints Markdown tables.
#[derive(Debug, Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    comparison: Comparison,
    /// How long each measurement lasts.
    #[arg(short, long, global = true, default_value = "0.2", value_parser = parse_seconds)]
    seconds: Duration,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Lists the rows and their contenders.
    List,
    /// Measures one contender on one row in this process, for perf and strace. Prints JSON.
    One {
        /// The row's whole name, such as goals/solo.
        row: String,
        #[arg(default_value = "offload")]
        contender: Contender,
    },
}

#[derive(Debug, Args)]
struct Comparison {
    /// Runs the rows whose name contains any of these: `goals`, `goals/burst`, `solo`.
    rows: Vec<String>,
    /// Runs only these contenders, separated by commas.
    #[arg(short, long, value_delimiter = ',')]
    contenders: Vec<Contender>,
    /// How many measurements each median is taken from.
    #[arg(short, long, default_value = "5")]
    rounds: NonZeroUsize,
    /// Checks that every row works, in one round too short to measure anything.
    #[arg(long, conflicts_with_all = ["rounds", "seconds", "chart"])]
    smoke: bool,
    /// Draws the ratios to the best peer.
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    match cli.command {
        None => cli.comparison.run(cli.seconds),
        Some(Command::List) => {
            print!("{}", report::listing(&catalogue::rows()));
            Ok(())
        }
        Some(Command::One { row, contender }) => {
            let row = catalogue::rows()
                .into_iter()
                .find(|candidate| candidate.name() == row)
                .with_context(|| format!("no row is named `{row}`; `list` shows the names"))?;
            let sample = runner::measure_here(&row, contender, cli.seconds)?;
            println!("{}", serde_json::to_string(&sample)?);
            Ok(())
        }
    }
}

impl Comparison {
    fn run(self, window: Duration) -> Result<()> {
        let (rounds, window) = if self.smoke {
            (1, SMOKE_WINDOW)
        } else {
            (self.rounds.get(), window)
        };
        if cfg!(debug_assertions) && !self.smoke {
            eprintln!("warning: the figures of a debug build mean nothing; pass --release");
        }

        let outcomes = self
            .selected_rows()?
            .into_iter()
            .map(|row| runner::compare(row, rounds, window))
            .collect::<Result<Vec<_>>>()?;
        let tables = report::markdown(&outcomes, rounds, window);

        if self.smoke {
            println!("Every contender ran on all {} rows.", outcomes.len());
        } else {
            print!("{tables}");
        }
        match &self.chart {
            Some(path) => report::chart(&outcomes, path)
                .with_context(|| format!("cannot draw {}", path.display())),
            None => Ok(()),
        }
    }

    fn selected_rows(&self) -> Result<Vec<Row>> {
        let mut rows = catalogue::rows();
        for filter in &self.rows {
            ensure!(
                rows.iter().any(|row| row.name().contains(filter)),
                "no row's name contains `{filter}`; `list` shows the names"
            );
        }
        if !self.rows.is_empty() {
            rows.retain(|row| self.rows.iter().any(|filter| row.name().contains(filter)));
        }
        if !self.contenders.is_empty() {
            for row in &mut rows {
                row.contenders.retain(|it| self.contenders.contains(it));
            }
            rows.retain(|row| !row.contenders.is_empty());
        }
        ensure!(
            !rows.is_empty(),
            "those contenders run on none of those rows; `list` shows which run where"
        );
        Ok(rows)
    }
}

fn parse_seconds(text: &str) -> Result<Duration> {
    let seconds = text.parse()?;
    ensure!(
        (0.001..=3600.0).contains(&seconds),
        "give between 0.001 and 3600 seconds"
    );
    Ok(Duration::from_secs_f64(seconds))
}
