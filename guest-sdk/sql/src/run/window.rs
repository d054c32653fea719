//! Window functions. The rows come out sorted by their partition and their order.

use std::ops::Range;

use super::evaluate::evaluate_all;
use super::frames::{Sorted, Stretches};
use super::group::{Gathering, inputs, take_all};
use super::keys::Groups;
use super::{Flow, Sink, in_batches, sort};
use crate::data::{BATCH_ROWS, Column, NO_ROW, Value, positions};
use crate::failure::{Result, fail};
use crate::plan::{AggregateCall, Bound, Direction, Plan, Window, WindowCall, WindowFunction};

pub fn run(plan: &Plan, window: &Window, sink: Sink) -> Flow {
    let all = plan.inputs[0].collect()?;
    let partition = evaluate_all(&window.partition, &all)?;
    let mut words: Vec<_> =
        partition.iter().flat_map(|key| sort::rising(key, Direction::default())).collect();
    let partition_words = words.len();
    let keys = evaluate_all(window.order.iter().map(|key| &key.expr), &all)?;
    words.extend(sort::words(&keys, &window.order));
    let order = sort::order(&words, all.rows);
    let mut sorted = Sorted {
        rows: all.take(&order, &plan.inputs[0].columns),
        partitions: Stretches::new(&words[..partition_words], &order),
        peers: Stretches::new(&words, &order),
        direction: window.order.first().map(|key| key.direction).unwrap_or_default(),
    };
    drop((all, partition, keys, words, order));
    for (id, call) in &window.calls {
        let values = values(call, &sorted)?;
        sorted.rows.columns.insert(*id, values);
    }
    in_batches(&sorted.rows, &plan.columns, sink)
}

fn values(call: &WindowCall, sorted: &Sorted) -> Result<Column> {
    let args = evaluate_all(&call.args, &sorted.rows)?;
    let places = (0..sorted.rows.rows as u32).map(|row| (row, sorted.partitions.round(row)));
    let counts = |count: &dyn Fn(u32, Range<u32>) -> u32| {
        Column::from(Vec::from_iter(
            places.clone().map(|(row, all)| i64::from(count(row, all)) + 1),
        ))
    };
    let (peers, share) = (&sorted.peers, |a: u32, b: u32| f64::from(a) / f64::from(b.max(1)));
    Ok(match &call.function {
        WindowFunction::RowNumber => counts(&|row, all| row - all.start),
        WindowFunction::Rank => counts(&|row, all| peers.round(row).start - all.start),
        WindowFunction::DenseRank => {
            counts(&|row, all| peers.of_row[row as usize] - peers.of_row[all.start as usize])
        }
        WindowFunction::PercentRank => {
            Vec::from_iter(places.map(|(row, all)| {
                share(peers.round(row).start - all.start, all.end - all.start - 1)
            }))
            .into()
        }
        WindowFunction::CumeDist => Vec::from_iter(
            places.map(|(row, all)| share(peers.round(row).end - all.start, all.end - all.start)),
        )
        .into(),
        WindowFunction::Ntile => {
            let tiles = places.zip(args[0].iter()).map(|((row, all), tiles)| match tiles {
                Value::Integer(tiles @ 1..) => {
                    Ok(tile(row - all.start, all.end - all.start, tiles).into())
                }
                Value::Null => Ok(Value::Null),
                _ => fail!("`ntile` needs at least one tile"),
            });
            Column::of(&call.kind, tiles.collect::<Result<Vec<_>>>()?)
        }
        WindowFunction::Lag | WindowFunction::Lead => neighbours(call, &args, sorted),
        WindowFunction::Nth | WindowFunction::Last => {
            let counted = Counted::values(&args[0], call.skips_nulls);
            let frames = sorted.frames(&call.frame)?.into_iter().enumerate();
            let rows = frames.map(|(row, frame)| {
                let frame = counted.within(&frame);
                counted.row(
                    &frame,
                    match args.get(1).map(|places| places.get(row)) {
                        None => i64::from(frame.end) - 1,
                        Some(Value::Integer(place @ 1..)) => {
                            (place - 1).saturating_add(frame.start.into())
                        }
                        Some(_) => -1,
                    },
                )
            });
            args[0].take_or_null(&rows.collect::<Vec<_>>())
        }
        WindowFunction::Aggregate(aggregate) => over_frames(aggregate, &call.frame, sorted)?,
    })
}

/// The first tiles have one row more than the others.
fn tile(place: u32, rows: u32, tiles: i64) -> i64 {
    let (place, rows) = (i64::from(place), i64::from(rows));
    let (size, larger) = (rows / tiles, rows % tiles);
    let in_larger = larger * (size + 1);
    1 + if place < in_larger { place / (size + 1) } else { larger + (place - in_larger) / size }
}

/// The rows that count, where some are skipped.
struct Counted {
    rows: Vec<u32>,
    /// How many lie before each row, and then how many there are.
    before: Vec<u32>,
}

impl Counted {
    fn new(rows: Vec<u32>, count: usize) -> Self {
        let mut before = Vec::with_capacity(count + 1);
        (0..).zip(&rows).for_each(|(place, &row)| before.resize(row as usize + 1, place));
        before.resize(count + 1, rows.len() as u32);
        Self { rows, before }
    }

    fn values(column: &Column, skips_nulls: bool) -> Self {
        let flags = if skips_nulls { column.validity() } else { vec![true; column.len()] };
        Self::new(positions(&flags), column.len())
    }

    /// The places of those that lie in `range`.
    fn within(&self, range: &Range<u32>) -> Range<u32> {
        self.before[range.start as usize]..self.before[range.end as usize]
    }

    fn row(&self, places: &Range<u32>, place: i64) -> u32 {
        let place = u32::try_from(place).ok().filter(|place| places.contains(place));
        place.map_or(NO_ROW, |place| self.rows[place as usize])
    }
}

fn neighbours(call: &WindowCall, args: &[Column], sorted: &Sorted) -> Column {
    let (counted, count) = (Counted::values(&args[0], call.skips_nulls), sorted.rows.rows as u32);
    let sign = if matches!(call.function, WindowFunction::Lag) { -1 } else { 1 };
    let rows = (0..count).zip(args[1].iter()).map(|(row, offset)| {
        let Value::Integer(offset) = offset else { return NO_ROW };
        let own = counted.within(&(row..row + 1));
        let place = match offset.saturating_mul(sign) {
            0 => return row,
            back @ ..0 => back + i64::from(own.start),
            ahead => (ahead - 1).saturating_add(own.end.into()),
        };
        match counted.row(&counted.within(&sorted.partitions.round(row)), place) {
            NO_ROW => count + row,
            found => found,
        }
    });
    let mut values_and_defaults = args[0].clone();
    values_and_defaults.extend(&args[2]);
    values_and_defaults.take_or_null(&rows.collect::<Vec<_>>())
}

fn over_frames(call: &AggregateCall, frame: &[Bound; 2], sorted: &Sorted) -> Result<Column> {
    let (kept, mut columns) = inputs(call, &sorted.rows)?;
    let mut rows = kept.unwrap_or_else(|| (0..sorted.rows.rows as u32).collect());
    let mut slides = call.order.is_empty() && !call.is_distinct;
    if call.order.is_empty() && call.is_distinct && matches!(frame[0], Bound::Unbounded) {
        // Such a frame has a value if it has the first row that has it.
        let partitions = Column::of_numbers(&sorted.partitions.of_row).take(&rows);
        let new = Groups::default().number(&[&columns[..], &[partitions]].concat(), rows.len()).new;
        (columns, rows) =
            (take_all(&columns, &new), new.iter().map(|&at| rows[at as usize]).collect());
        slides = true;
    }
    // Peers often share their frame, whose value is then computed once.
    let (counted, mut frames) = (Counted::new(rows, sorted.rows.rows), Vec::new());
    let places = sorted.frames(frame)?.into_iter().map(|frame| {
        let frame = counted.within(&frame);
        if frames.last() != Some(&frame) {
            frames.push(frame);
        }
        frames.len() as u32 - 1
    });
    let places: Vec<_> = places.collect();
    let values = match slides {
        true => call.aggregate.slide(&columns, counted.rows.len(), &frames, &call.kind)?,
        false => each_as_a_group(call, &columns, &frames)?,
    };
    Ok(values.take(&places))
}

fn each_as_a_group(
    call: &AggregateCall,
    inputs: &[Column],
    frames: &[Range<u32>],
) -> Result<Column> {
    let (mut values, mut frames) = (Column::empty(&call.kind), frames.iter().peekable());
    while frames.peek().is_some() {
        let (mut rows, mut groups, mut count) = (Vec::new(), Vec::new(), 0);
        while let Some(frame) = frames.next_if(|_| rows.len() < BATCH_ROWS) {
            rows.extend(frame.clone());
            groups.resize(rows.len(), count);
            count += 1;
        }
        let mut gathering = Gathering::new(call);
        gathering.add(&groups, count as usize, &take_all(inputs, &rows));
        values.extend(&gathering.finish(count as usize)?);
    }
    Ok(values)
}
