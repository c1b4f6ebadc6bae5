//! The statistics of one row.

use crate::contender::Contender;
use crate::goal::{Goal, Rival};
use crate::row::Row;
use crate::sample::{Metric, Sample};

/// A row and all its samples. A figure is `None` if a contender that it needs was not run.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub(super) row: Row,
    samples: Vec<(Contender, Sample)>,
}

impl Outcome {
    pub(crate) fn new(row: Row, samples: Vec<(Contender, Sample)>) -> Self {
        Self { row, samples }
    }

    pub(super) fn median(&self, contender: Contender, metric: Metric) -> Option<f64> {
        let values = self.sorted(contender, metric);
        let last = values.len().checked_sub(1)?;
        Some(values[last / 2].midpoint(values[last.div_ceil(2)]))
    }

    /// The range of the subject's rounds, as a fraction of their median.
    pub(super) fn spread(&self, metric: Metric) -> Option<f64> {
        let values = self.sorted(self.row.subject, metric);
        let [least, .., most] = values[..] else {
            return None;
        };
        ratio(most - least, self.median(self.row.subject, metric)?)
    }

    pub(super) fn best_peer(&self, metric: Metric) -> Option<(Contender, f64)> {
        let peers = self.row.contenders.iter().filter(|it| it.is_peer());
        peers
            .filter_map(|&peer| Some((peer, self.median(peer, metric)?)))
            .min_by(|(_, a), (_, b)| a.total_cmp(b))
    }

    /// The rival's median over the subject's: above 1, the subject is better.
    pub(super) fn advantage(&self, rival: Rival, metric: Metric) -> Option<f64> {
        let ours = self.median(self.row.subject, metric)?;
        ratio(self.rival(rival, metric)?, ours)
    }

    pub(super) fn meets(&self, goal: Goal) -> Option<bool> {
        let limit = goal.bound.limit(|rival| self.rival(rival, goal.metric))?;
        Some(self.median(self.row.subject, goal.metric)? <= limit)
    }

    fn rival(&self, rival: Rival, metric: Metric) -> Option<f64> {
        match rival {
            Rival::BestPeer => Some(self.best_peer(metric)?.1),
            Rival::Named(contender) => self.median(contender, metric),
        }
    }

    fn sorted(&self, contender: Contender, metric: Metric) -> Vec<f64> {
        let samples = self.samples.iter().filter(|(who, _)| *who == contender);
        let mut values: Vec<_> = samples
            .filter_map(|(_, sample)| sample.get(&metric).copied())
            .collect();
        values.sort_by(f64::total_cmp);
        values
    }
}

fn ratio(numerator: f64, denominator: f64) -> Option<f64> {
    (denominator > 0.0).then(|| numerator / denominator)
}

/// The geometric mean of the advantage over `spawn_blocking` on the headline rows, and their count.
pub(super) fn headline(outcomes: &[Outcome]) -> Option<(f64, usize)> {
    let logarithms: Vec<_> = outcomes
        .iter()
        .filter(|outcome| outcome.row.headline)
        .filter_map(|it| it.advantage(Rival::Named(Contender::SpawnBlocking), Metric::Wall))
        .map(f64::ln)
        .collect();
    let mean = ratio(logarithms.iter().sum(), logarithms.len() as f64)?;
    Some((mean.exp(), logarithms.len()))
}

#[cfg(test)]
mod tests {
    use super::Contender::{Offload, Rayon, Spawn, SpawnBlocking};
    use super::Metric::Wall;
    use super::*;
    use crate::catalogue;
    use crate::goal::Bound;

    fn outcome(name: &str, times: &[(Contender, f64)]) -> Outcome {
        let row = catalogue::rows().into_iter().find(|row| row.name() == name);
        let samples = times
            .iter()
            .map(|&(contender, time)| (contender, Sample::from([(Wall, time)])));
        Outcome::new(row.unwrap(), samples.collect())
    }

    #[test]
    fn the_median_ignores_an_outlier() {
        let odd = outcome("goals/solo", &[9.0, 900.0, 1.0].map(|it| (Offload, it)));
        assert_eq!(odd.median(Offload, Wall), Some(9.0));
        let even = outcome(
            "goals/solo",
            &[9.0, 900.0, 1.0, 5.0].map(|it| (Offload, it)),
        );
        assert_eq!(even.median(Offload, Wall), Some(7.0));
    }

    #[test]
    fn the_best_peer_is_never_one_of_ours() {
        let times = [(Offload, 1.0), (SpawnBlocking, 9.0), (Rayon, 4.0)];
        let peers = outcome("goals/solo", &times);
        assert_eq!(peers.best_peer(Wall), Some((Rayon, 4.0)));
        let ours = outcome("interfaces/solo", &[(Offload, 1.0), (Spawn, 2.0)]);
        assert_eq!(ours.best_peer(Wall), None);
    }

    #[test]
    fn a_goal_is_met_up_to_its_bound_and_unjudged_without_its_rival() {
        let times = [(Offload, 110.0), (SpawnBlocking, 220.0), (Rayon, 100.0)];
        let meets = |bound: Bound| outcome("goals/solo", &times).meets(bound.on(Wall));
        let spawn_blocking = Rival::Named(SpawnBlocking);
        assert_eq!(meets(Bound::Times(2.0, spawn_blocking)), Some(true));
        assert_eq!(meets(Bound::Times(2.1, spawn_blocking)), Some(false));
        assert_eq!(meets(Bound::Within(11.0, Rival::BestPeer)), Some(true));
        assert_eq!(meets(Bound::Within(9.0, Rival::BestPeer)), Some(false));
        assert_eq!(meets(Bound::AtMost(109.0)), Some(false));
        assert_eq!(meets(Bound::Times(1.0, Rival::Named(Spawn))), None);
    }

    #[test]
    fn the_geometric_mean_covers_only_the_headline_rows() {
        let row = |name, factor| outcome(name, &[(Offload, 1.0), (SpawnBlocking, factor)]);
        let (mean, rows) = headline(&[
            row("goals/solo", 8.0),
            row("goals/burst-2-threads", 0.5),
            row("goals/work-bound-sleep", 100.0),
        ])
        .unwrap();
        assert!((mean - 2.0).abs() < 1e-9, "{mean}");
        assert_eq!(rows, 2);
    }
}
