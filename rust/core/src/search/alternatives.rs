//! The best distinct sentences, from the lattice of arcs that the search finished.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use super::viterbi::{Passage, search};
use super::{Graph, Path, Step};
use crate::{Matrix, Result};

/// Bounds the work when a grammar has fewer sentences than were asked for.
const MOST_EXPANSIONS: usize = 200_000;

/// A path's ending, from `node` at `frame` on.
struct Tail {
    node: usize,
    frame: usize,
    /// Numbers the words of the ending; equal words get equal numbers.
    sentence: usize,
    /// The first step, and the tail after it.
    rest: Option<(Step, usize)>,
    is_whole: bool,
}

/// Up to `count` paths, best first, no two of which have the same words apart from `ignored` ones.
///
/// Tails grow backwards in the order of their loss: how far the best whole path that ends with them
/// falls short of the very best. The forward search makes that loss exact.
pub fn alternatives(graph: &Graph, scores: Matrix, beam: f32, count: usize, ignored: &[usize]) -> Result<Vec<Path>> {
    let finished = search(graph, scores, beam, true)?;
    let Some((best, _)) = finished.best_path(graph) else { return Ok(Vec::new()) };
    let mut lattice = finished.lattice();
    lattice.sort_by_key(|passage| (passage.step.end, graph.arcs[passage.step.arc].target));
    let arrivals = |node: usize, frame: usize| {
        let key = |passage: &Passage| (passage.step.end, graph.arcs[passage.step.arc].target);
        let rest = &lattice[lattice.partition_point(|passage| key(passage) < (frame, node))..];
        &rest[..rest.partition_point(|passage| key(passage) == (frame, node))]
    };
    let starts = |node, frame| graph.starts.iter().filter(move |s| (s.0, 0) == (node, frame)).map(|s| f64::from(s.1));
    let best_at = |node, frame| {
        arrivals(node, frame).iter().map(|passage| passage.score).chain(starts(node, frame)).fold(f64::MIN, f64::max)
    };

    let (mut tails, mut queue) = (Vec::new(), BinaryHeap::new());
    // The bits of a float that is not negative are ordered as it is.
    let rank = |loss: f64, tail: usize| Reverse((loss.max(0.0).to_bits(), tail));
    for &(node, weight) in graph.finals.iter().filter(|end| best_at(end.0, scores.len()) > f64::MIN) {
        queue.push(rank(best - best_at(node, scores.len()) - f64::from(weight), tails.len()));
        tails.push(Tail { node, frame: scores.len(), sentence: 0, rest: None, is_whole: false });
    }
    let (mut sentences, mut expanded, mut found, mut paths) =
        (HashMap::new(), HashSet::new(), HashSet::new(), Vec::new());
    while let Some(Reverse((loss, index))) = queue.pop().filter(|_| paths.len() < count) {
        let (loss, Tail { node, frame, sentence, rest, is_whole }) = (f64::from_bits(loss), &tails[index]);
        let (node, frame, sentence, rest) = (*node, *frame, *sentence, *rest);
        if *is_whole {
            if found.insert(sentence) {
                let steps = std::iter::successors(rest, |&(_, next)| tails[next].rest).map(|(step, _)| step).collect();
                paths.push(Path::from_steps(graph, scores, best - loss, steps));
            }
        } else if expanded.len() < MOST_EXPANSIONS && expanded.insert((node, frame, sentence)) {
            let here = loss + best_at(node, frame);
            for weight in starts(node, frame) {
                queue.push(rank(here - weight, tails.len()));
                tails.push(Tail { node, frame, sentence, rest, is_whole: true });
            }
            for &Passage { step, score } in arrivals(node, frame) {
                let (arc, fresh) = (graph.arcs[step.arc], sentences.len() + 1);
                let word = arc.word.filter(|word| !ignored.contains(word));
                let sentence = word.map_or(sentence, |word| *sentences.entry((word, sentence)).or_insert(fresh));
                queue.push(rank(here - score, tails.len()));
                tails.push(Tail {
                    node: arc.source,
                    frame: step.start,
                    sentence,
                    rest: Some((step, index)),
                    is_whole: false,
                });
            }
        }
    }
    Ok(paths)
}
