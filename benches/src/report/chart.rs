//! Draws the ratio to the best peer as bars to either side of 1×, on a logarithmic axis.

use std::path::Path;

use anyhow::{Result, ensure};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Outcome, times};
use crate::goal::Rival;
use crate::row::Shape;

// Mid-tones on a transparent ground, which read on light and on dark pages.
const INK: RGBColor = RGBColor(0x76, 0x7e, 0x88);
const AHEAD: RGBColor = RGBColor(0x2f, 0x81, 0xf7);
const BEHIND: RGBColor = RGBColor(0xdb, 0x6d, 0x28);

const WIDTH: u32 = 900;
const LINE_HEIGHT: u32 = 24;
const TITLE_HEIGHT: u32 = 40;
const AXIS_HEIGHT: u32 = 30;
const NAME_WIDTH: i32 = 290;
const PEER_WIDTH: i32 = 130;
const GAP: i32 = 6;
const MAX_TICKS: f64 = 10.0;

struct Bar {
    name: String,
    peer: String,
    ratio: f64,
}

pub(crate) fn chart(outcomes: &[Outcome], path: &Path) -> Result<()> {
    let bars = bars(outcomes);
    ensure!(!bars.is_empty(), "no row ran both ours and a peer");

    // Whole doublings, with room for the figure at the end of the longest bar.
    let doublings = bars.iter().map(|bar| bar.ratio.log2());
    let (least, most) = (
        doublings.clone().fold(0.0, f64::min),
        doublings.fold(0.0, f64::max),
    );
    let room = (most - least).max(2.0) * 0.15;
    let (left, right) = ((least - room).floor(), (most + room).ceil());

    let height = TITLE_HEIGHT + LINE_HEIGHT * bars.len() as u32 + AXIS_HEIGHT;
    let canvas = SVGBackend::new(path, (WIDTH, height)).into_drawing_area();
    let bottom = -(bars.len() as f64);
    let plot = ChartBuilder::on(&canvas)
        .margin_top(TITLE_HEIGHT)
        .margin_bottom(AXIS_HEIGHT)
        .margin_left(NAME_WIDTH)
        .margin_right(PEER_WIDTH)
        .build_cartesian_2d(left..right, bottom..0.0)?;
    let area = plot.plotting_area();
    let write = |text: &str, at: (f64, f64), (right, down): (i32, i32), align| {
        let font = ("sans-serif", 17).into_font().color(&INK);
        let (x, y) = plot.backend_coord(&at);
        let style = font.pos(Pos::new(align, VPos::Center));
        canvas.draw_text(text, &style, (x + right, y + down))
    };

    let above = -(TITLE_HEIGHT as i32) / 2;
    let title = "How many times better than the best peer (log scale)";
    write(title, (left.midpoint(right), 0.0), (0, above), HPos::Center)?;
    write("best peer", (right, 0.0), (2 * GAP, above), HPos::Left)?;

    let stride = ((right - left) / MAX_TICKS).ceil() as i32;
    for doubling in (left as i32..=right as i32).filter(|it| it % stride == 0) {
        let x = f64::from(doubling);
        let ink = INK.mix(if doubling == 0 { 1.0 } else { 0.25 });
        area.draw(&PathElement::new([(x, 0.0), (x, bottom)], ink))?;
        let tick = match doubling {
            0.. => format!("{}×", x.exp2()),
            _ => format!("1/{}", (-x).exp2()),
        };
        write(
            &tick,
            (x, bottom),
            (0, AXIS_HEIGHT as i32 / 2),
            HPos::Center,
        )?;
    }

    for (line, bar) in bars.iter().enumerate() {
        let (x, y) = (bar.ratio.log2(), -(line as f64) - 0.5);
        let (colour, gap, align) = if bar.ratio >= 1.0 {
            (AHEAD, GAP, HPos::Left)
        } else {
            (BEHIND, -GAP, HPos::Right)
        };
        let corners = [(0.0, y + 0.3), (x, y - 0.3)];
        area.draw(&Rectangle::new(corners, colour.filled()))?;
        write(&times(bar.ratio), (x, y), (gap, 0), align)?;
        write(&bar.name, (left, y), (-2 * GAP, 0), HPos::Right)?;
        write(&bar.peer, (right, y), (2 * GAP, 0), HPos::Left)?;
    }
    Ok(canvas.present()?)
}

fn bars(outcomes: &[Outcome]) -> Vec<Bar> {
    // An idle pool should use nothing, of which no ratio can be taken.
    let outcomes = outcomes
        .iter()
        .filter(|outcome| !matches!(outcome.row.shape, Shape::Idle));
    let bars = outcomes.flat_map(|outcome| {
        let row = &outcome.row;
        row.shape.metrics().iter().filter_map(|&metric| {
            Some(Bar {
                name: match row.shape {
                    Shape::Throughput(_) => row.label.into(),
                    _ => format!("{}: {}", row.label, metric.label()),
                },
                peer: outcome.best_peer(metric)?.0.to_string(),
                ratio: outcome.advantage(Rival::BestPeer, metric)?,
            })
        })
    });
    bars.filter(|bar| bar.ratio > 0.0).collect()
}
