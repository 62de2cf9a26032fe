//! Stores for a whole gang. Unlike a load, a store may touch no byte that it was not asked to, unless
//! the memory is this thread's own.

use ferrocl_ir::{Space, Type, Value};

use super::Addresses;
use super::group::{Group, extent};
use super::load::{BLOCK, lanes_of_source, windows};
use crate::function::{Active, Chunks, Emitter};
use crate::linear::Pattern;
use crate::llvm::{Odds, Ty, Val};
use crate::target::Isa;

/// The size of a cache line.
pub const LINE: i64 = 64;

/// What to store at a distance from each lane's address.
pub type Stored = (i64, Chunks);

impl Emitter<'_> {
    pub(super) fn stored_by(&self, store: Value) -> Value {
        self.func.values[store].args[1]
    }

    pub(super) fn store_group(&mut self, group: &Group, addresses: &Addresses) {
        if let Addresses::Linear { rows, pattern } = addresses
            && let [pointer] = rows[..]
            && pattern.is_zero()
        {
            for member in &group.members {
                let (pointer, value) = (
                    self.displaced(pointer, member.distance),
                    self.in_an_active_lane(self.stored_by(member.inst)),
                );
                self.w.store(pointer, value);
            }
            return;
        }
        if let Addresses::Linear { rows, pattern } = addresses
            && self.target.streams
            && matches!(self.active, Active::All)
            && self
                .known_region(group.region)
                .is_some_and(|region| self.layout.footprint.is_large_output(region))
        {
            return self.stream(group, rows, pattern, addresses);
        }
        if let Active::Some(mask) = self.active.clone()
            && let Some(whole) = self.as_run_with_slow_mask(group, addresses)
        {
            let is_whole = self.w.all(&mask);
            let ways = self.w.fork(is_whole, Odds::Even).into_iter();
            let arms =
                ways.zip([(Active::All, &whole), (Active::Some(mask), addresses)]).map(|(label, way)| {
                    (self.w.at, self.active) = (label, way.0);
                    self.scoped(|e| e.store_members(group, way.1));
                    (self.w.at, Vec::new())
                });
            let arms: Vec<_> = arms.collect();
            self.w.join(&arms);
            return;
        }
        self.store_members(group, addresses);
    }

    /// Code with a mask often runs with every lane active, and a test of that is far cheaper than such a store.
    fn as_run_with_slow_mask(&self, group: &Group, addresses: &Addresses) -> Option<Addresses> {
        let size = i64::from(group.ty.bytes());
        let (rows, pattern) = match addresses {
            Addresses::Linear { rows, pattern } => (rows, pattern.clone()),
            Addresses::ActiveRun { rows } => (rows, Pattern::strided(self.columns, size, Type::I64)),
            Addresses::Indexed { .. } => return None,
        };
        let is_slow = group.space == Space::Global && !self.target.isa.has_mask_registers() && self.width > 1;
        let is_run = self.widest_step(&pattern, size)? <= size * group.members.len() as i64;
        (is_slow && is_run && (size < 4 || !self.target.is_terse))
            .then(|| Addresses::Linear { rows: rows.clone(), pattern })
    }

    /// Bypasses the caches if the stores fill whole lines, so that the old contents are never read.
    fn stream(&mut self, group: &Group, rows: &[Val], pattern: &Pattern, addresses: &Addresses) {
        let (extent, size) = (group.extent(), i64::from(group.ty.bytes()));
        let step = extent.end - extent.start;
        let is_solid = step == size * group.members.len() as i64
            && *pattern == Pattern::strided(self.columns, step, Type::I64);
        // A lane's own piece must be aligned too, since these stores fault if they are not.
        if !is_solid
            || step > BLOCK && step % BLOCK != 0
            || step * i64::from(self.columns) % LINE != 0
            || size * i64::from(self.width) < BLOCK
        {
            return self.store_members(group, addresses);
        }
        let addresses_of_rows = self.map(&[rows], |e, row| {
            let first = e.displaced(row[0], extent.start);
            e.w.convert("ptrtoint", first, Type::I64.into())
        });
        let all = self.w.fold("or", &addresses_of_rows);
        let rest = self.w.binary_const("and", all, LINE - 1);
        let is_aligned = self.w.compare_const("eq", rest, 0);
        let arms =
            self.w.fork(is_aligned, Odds::Usually).into_iter().zip([true, false]).map(|(label, streams)| {
                (self.w.at, self.w.is_streaming) = (label, streams);
                self.scoped(|e| e.store_members(group, addresses));
                (self.w.at, Vec::new())
            });
        let arms: Vec<_> = arms.collect();
        self.w.join(&arms);
    }

    fn store_members(&mut self, group: &Group, addresses: &Addresses) {
        if self.store_records(group, addresses).is_some() {
            return;
        }
        let stored = group
            .members
            .iter()
            .map(|member| (member.distance, self.vector(self.stored_by(member.inst))))
            .collect();
        self.store_vectors(addresses, stored, group.space == Space::Local);
    }

    pub(super) fn store_vectors(&mut self, addresses: &Addresses, mut stored: Vec<Stored>, is_own: bool) {
        let ty = stored[0].1[0].ty.scalar;
        let (size, is_whole) = (i64::from(ty.bytes()), matches!(self.active, Active::All));
        let step = match addresses {
            Addresses::Linear { pattern, .. } => self.widest_step(pattern, size),
            Addresses::Indexed { .. } => None,
            Addresses::ActiveRun { rows } => {
                for (distance, values) in stored {
                    let places = self.run_pointers(rows, ty, distance).into_iter().zip(self.active_mask());
                    places
                        .zip(values)
                        .for_each(|((pointer, mask), value)| self.store_masked(pointer, value, mask, false));
                }
                return;
            }
        };
        if size < 4 && step.is_none_or(|step| step >= 4) {
            let words = self.pack_words(&mut stored);
            if !words.is_empty() {
                self.store_vectors(addresses, words, is_own);
            }
        }
        let can_mask =
            is_whole || self.width > 1 && (is_own || self.target.isa.has_masked_accesses(ty.bytes()));
        if let (Addresses::Linear { rows, pattern }, Some(step)) = (addresses, step)
            && can_mask
            && (step < BLOCK || !is_whole && step <= 4 * BLOCK)
        {
            let offsets = self.for_linear_chunks(rows, pattern, |_, row, offsets| (row, offsets.to_vec()));
            let distances: Vec<i64> = stored.iter().map(|(distance, _)| *distance).collect();
            let mut left = Vec::new();
            for cluster in windows(&distances, widest_gap(&offsets[0].1).max(size)) {
                let members: Vec<&Stored> = cluster.iter().map(|&member| &stored[member]).collect();
                match offsets
                    .iter()
                    .map(|(_, offsets)| interleaving(offsets, &members))
                    .collect::<Option<Vec<_>>>()
                {
                    Some(layouts) => self.store_dense(&offsets, &layouts, &members, is_own),
                    None => left.extend(members.into_iter().cloned()),
                }
            }
            stored = left;
        }
        match addresses {
            _ if stored.is_empty() => {}
            _ if is_whole && !(self.target.is_terse && stored.len() == 1) => {
                (0..stored[0].1.len()).for_each(|chunk| self.store_lanes(addresses, chunk, &stored))
            }
            &Addresses::Indexed { base: Some(base), ref indices, scale }
                if self.target.isa == Isa::Avx512
                    && self.uses_gathers()
                    && size >= 4
                    && stored.len() == 1 =>
            {
                for ((&indices, &values), mask) in indices.iter().zip(&stored[0].1).zip(self.active_mask()) {
                    let pointers = self.vector_of_pointers(base, stored[0].0, indices, scale);
                    let name = format_args!("masked.scatter.{}.{}", values.ty.suffix(), pointers.ty.suffix());
                    self.w.intrinsic(name, Type::Void, &[values, pointers, Val::i32(1), mask]);
                }
            }
            _ => {
                let values: Vec<&Chunks> = stored.iter().map(|(_, values)| values).collect();
                self.for_each_address(addresses, &values, |e, _, pointer, values| {
                    for ((distance, _), value) in stored.iter().zip(values) {
                        let pointer = e.displaced(pointer, *distance);
                        e.w.store(pointer, value);
                    }
                });
            }
        }
    }

    /// Takes out the narrow members that make up whole `I32`s, and returns those.
    fn pack_words(&mut self, stored: &mut Vec<Stored>) -> Vec<Stored> {
        let distances: Vec<i64> = stored.iter().map(|(distance, _)| *distance).collect();
        let per_word = 4 / stored[0].1[0].ty.scalar.bytes() as usize;
        let (full, partial): (Vec<_>, Vec<_>) =
            windows(&distances, 4).into_iter().partition(|run| run.len() == per_word);
        let words = full.into_iter().map(|run| {
            let parts: Vec<&[Val]> = run.iter().map(|&member| &stored[member].1[..]).collect();
            let word = self.map(&parts, |e, parts| {
                let placed: Vec<Val> = (0..)
                    .zip(parts)
                    .map(|(index, &part)| {
                        let wide = e.w.resize(part, Type::I32, false);
                        e.w.binary_const("shl", wide, index * i64::from(part.ty.scalar.bits()))
                    })
                    .collect();
                e.w.fold("or", &placed)
            });
            (distances[run[0]], word)
        });
        let words = words.collect();
        *stored = partial.concat().into_iter().map(|member| stored[member].clone()).collect();
        words
    }

    /// Stores chunks whose members together fill a run of memory.
    fn store_dense(
        &mut self,
        chunks: &[(Val, Vec<i64>)],
        layouts: &[(i64, Vec<u32>)],
        members: &[&Stored],
        is_own: bool,
    ) {
        let (masks, width) = (self.active_mask(), self.width);
        for (chunk, ((row, _), (start, sources))) in chunks.iter().zip(layouts).enumerate() {
            let all =
                self.w.concatenate(&members.iter().map(|(_, values)| values[chunk]).collect::<Vec<_>>());
            let value = self.w.shuffle(all, all, sources.iter().copied());
            let mask = match self.active {
                Active::All => Val::TRUE,
                Active::Some(_) => {
                    self.w.shuffle(masks[chunk], masks[chunk], sources.iter().map(|source| source % width))
                }
            };
            let pointer = self.displaced(*row, *start);
            self.store_masked(pointer, value, mask, is_own);
        }
    }

    pub(super) fn store_masked(&mut self, pointer: Val, value: Val, mask: Val, is_own: bool) {
        if mask.is_all_ones() {
            self.w.store(pointer, value);
        } else if is_own && self.target.isa != Isa::Avx512 {
            // LLVM would turn a plain load, blend and store back into a masked store, which AMD's cores do slowly.
            let old = self.w.value(value.ty, format_args!("load volatile {}, {pointer}, align 1", value.ty));
            let merged = self.w.select(mask, value, old);
            self.w.store(pointer, merged);
        } else {
            let mask = self.w.booleans(mask);
            let name = format_args!("masked.store.{}.p0", value.ty.suffix());
            self.w.intrinsic(name, Type::Void, &[value, pointer, Val::i32(1), mask]);
        }
    }

    /// Transposes neighbouring members, and stores each lane's together.
    pub(super) fn store_lanes(&mut self, addresses: &Addresses, chunk: usize, stored: &[Stored]) {
        let mut members: Vec<(i64, Val)> =
            stored.iter().map(|(distance, values)| (*distance, values[chunk])).collect();
        members.sort_by_key(|&(distance, _)| distance);
        let (ty, pointers) = (members[0].1.ty.scalar, self.lane_pointers(addresses, chunk));
        let size = i64::from(ty.bytes());
        let mut pieces: Vec<(i64, Vec<Val>)> = Vec::new();
        for mut run in members.chunk_by(|a, b| b.0 - a.0 == size) {
            while !run.is_empty() {
                let count = self.transposable(ty, (1 << run.len().ilog2()).min((BLOCK / size) as u64));
                let taken = run.split_off(..count as usize).expect("the run is long enough");
                pieces.push((
                    taken[0].0,
                    self.transpose_out(&taken.iter().map(|&(_, value)| value).collect::<Vec<_>>()),
                ));
            }
        }
        for (lane, pointer) in pointers.into_iter().enumerate() {
            for (distance, pieces) in &pieces {
                let pointer = self.displaced(pointer, *distance);
                self.w.store(pointer, pieces[lane]);
            }
        }
    }

    /// From `n` chunks to each lane's `n` elements.
    fn transpose_out(&mut self, chunks: &[Val]) -> Vec<Val> {
        if let [only] = chunks {
            return (0..self.width).map(|lane| self.w.extract(*only, lane)).collect();
        }
        let piece = Ty { lanes: chunks.len() as u32, ..chunks[0].ty };
        let mut pieces = vec![None; self.width as usize];
        for (index, source) in self.collect_dealt(chunks).into_iter().enumerate() {
            for (place, lane) in (0..).zip(lanes_of_source(piece, self.width, index)) {
                pieces[lane] =
                    Some(self.w.shuffle(source, source, place * piece.lanes..(place + 1) * piece.lanes));
            }
        }
        pieces.into_iter().flatten().collect()
    }

    /// Undoes the dealing that a transposing load does.
    fn collect_dealt(&mut self, chunks: &[Val]) -> Vec<Val> {
        if chunks.len() == 1 {
            return chunks.to_vec();
        }
        let (width, block) = (self.width, BLOCK as u32 / chunks[0].ty.scalar.bytes());
        let [evens, odds] = [0, 1].map(|parity| {
            self.collect_dealt(&chunks.iter().copied().skip(parity).step_by(2).collect::<Vec<_>>())
        });
        let zip = |e: &mut Self, even: Val, odd: Val, half: u32| {
            let place =
                |lane: u32| lane / block * block + (half * block + lane % block) / 2 + lane % 2 * width;
            e.w.shuffle(even, odd, (0..width).map(place))
        };
        evens
            .into_iter()
            .zip(odds)
            .flat_map(|(even, odd)| [0, 1].map(|half| zip(self, even, odd, half)))
            .collect()
    }
}

/// If the members' elements fill a run of memory exactly: where it starts, and for each element of it,
/// its index among the members' chunks laid end to end.
fn interleaving(offsets: &[i64], members: &[&Stored]) -> Option<(i64, Vec<u32>)> {
    let ty = members[0].1[0].ty.scalar;
    let places: Vec<i64> = members
        .iter()
        .flat_map(|(distance, _)| offsets.iter().map(move |offset| offset + distance))
        .collect();
    let start = extent(&places, ty).start;
    let mut sources: Vec<u32> = (0..places.len() as u32).collect();
    sources.sort_by_key(|&source| places[source as usize]);
    let expected = (start..).step_by(ty.bytes() as usize);
    sources
        .iter()
        .zip(expected)
        .all(|(&source, expected)| places[source as usize] == expected)
        .then_some((start, sources))
}

/// Between lanes that are next to each other in memory. Members that are nearer than that may fill it.
fn widest_gap(offsets: &[i64]) -> i64 {
    let mut sorted = offsets.to_vec();
    sorted.sort_unstable();
    sorted.array_windows().map(|[low, high]| high - low).max().unwrap_or(0)
}
