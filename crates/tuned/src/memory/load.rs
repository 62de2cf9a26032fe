//! Loads for a whole gang, by the cheapest instructions that the addresses allow. Every address is in
//! bounds, as are the bytes between a lane's members, so few loads need a mask.

use ferrocl_ir::{BinaryOp, Op, Type};
use ferrocl_vectorize::Shape;

use super::Addresses;
use super::group::{Group, extent};
use crate::function::{Active, Chunks, Emitter};
use crate::linear::Pattern;
use crate::llvm::{Ty, Val};

/// x86 shuffles are cheap within blocks of this many bytes.
pub const BLOCK: i64 = 16;

impl Emitter<'_> {
    /// The parts of each member's result.
    pub(super) fn load_group(&mut self, group: &Group, addresses: &Addresses) -> Vec<Chunks> {
        match (addresses, self.shape(group.members[0].inst)) {
            (Addresses::Linear { rows, .. }, shape @ Shape::Strided { .. }) => {
                let rows: Chunks =
                    rows.iter().copied().cycle().take(self.types(shape, group.ty).len()).collect();
                group
                    .members
                    .iter()
                    .map(|member| self.load_scalars(&rows, group.ty, member.distance))
                    .collect()
            }
            (Addresses::ActiveRun { rows }, _) => group
                .members
                .iter()
                .map(|member| self.load_active_run(rows, group.ty, member.distance))
                .collect(),
            (Addresses::Indexed { base: Some(base), indices, scale: 4 }, Shape::Varying)
                if let Some(flips) = self.butterfly(group) =>
            {
                group
                    .members
                    .iter()
                    .map(|member| self.load_butterfly(*base, indices, flips, group.ty, member.distance))
                    .collect()
            }
            (_, Shape::Varying) => self.load_vectors(addresses, group.ty, &group.distances()),
            (_, shape) => self
                .load_vectors(addresses, group.ty, &group.distances())
                .into_iter()
                .map(|chunks| {
                    let spill = self.spill(&chunks, 0);
                    self.load_parts(spill.start, shape, group.ty)
                })
                .collect(),
        }
    }

    fn load_scalars(&mut self, pointers: &[Val], ty: Type, distance: i64) -> Chunks {
        self.map(&[pointers], |e, pointer| {
            let pointer = e.displaced(pointer[0], distance);
            e.w.load(ty, pointer)
        })
    }

    /// The pointer to each chunk of elements that lie side by side.
    pub(super) fn run_pointers(&mut self, rows: &[Val], ty: Type, distance: i64) -> Vec<Val> {
        let pattern = Pattern::strided(self.columns, ty.bytes().into(), Type::I64);
        self.for_linear_chunks(rows, &pattern, |e, row, offsets| e.displaced(row, offsets[0] + distance))
    }

    fn load_active_run(&mut self, rows: &[Val], ty: Type, distance: i64) -> Chunks {
        let (pointers, masks) = (self.run_pointers(rows, ty, distance), self.active_mask());
        self.map(&[&pointers, &masks], |e, args| e.w.load_masked(ty, args[0], args[1]))
    }

    /// Where the index is consecutive lanes with some bits flipped, as in a sorting network or an FFT,
    /// each chunk reads a run of elements in another order. Gives the flipped bits within a chunk.
    pub(super) fn butterfly(&mut self, group: &Group) -> Option<Val> {
        let index = &self.func.values[group.sum.index?.value];
        let is_possible = index.op == Op::Binary(BinaryOp::Xor)
            && matches!(self.active, Active::All)
            && self.w.can_permute(Ty { scalar: group.ty, lanes: self.width });
        let &[a, b] = &index.args[..] else { return None };
        let (lanes, flips) = if self.shape(a).is_uniform() { (b, a) } else { (a, b) };
        let lanes = self.linear(lanes).filter(|_| is_possible && self.shape(flips).is_uniform())?;
        let is_run =
            lanes.guard.is_all_ones() && lanes.pattern == Pattern::strided(self.columns, 1, index.ty);
        (is_run && lanes.is_multiple_of(self.width.into())).then(|| {
            let flips = self.scalar(flips);
            let flips = self.w.resize(flips, Type::I32, false);
            self.w.binary_const("and", flips, (self.width - 1).into())
        })
    }

    fn load_butterfly(&mut self, base: Val, indices: &[Val], flips: Val, ty: Type, distance: i64) -> Chunks {
        let (lanes, splat) =
            (self.w.constants(Type::I32, (0..self.width).map(u64::from)), self.w.splat(flips, self.width));
        let order = self.w.binary("xor", lanes, splat);
        self.map(&[indices], |e, indices| {
            let (first, flips) = (e.w.extract(indices[0], 0), e.w.resize(flips, indices[0].ty.scalar, false));
            let (start, base) = (e.w.binary("sub", first, flips), e.displaced(base, distance));
            let pointer = e.indexed_pointer(Some(base), start, ty.bytes().into());
            let run = e.w.load(Ty { scalar: ty, lanes: e.width }, pointer);
            e.w.permute(&[run], order)
        })
    }

    /// Applies `write` to each chunk's row pointer and offsets. Rows with one pointer share the results.
    pub(super) fn for_linear_chunks<T: Clone>(
        &mut self,
        rows: &[Val],
        pattern: &Pattern,
        mut write: impl FnMut(&mut Self, Val, &[i64]) -> T,
    ) -> Vec<T> {
        let offsets: Vec<i64> = (0..self.columns as usize).map(|column| pattern.at(column)).collect();
        let mut results = Vec::new();
        for &row in rows {
            results.extend(offsets.chunks(self.width as usize).map(|offsets| write(self, row, offsets)));
        }
        results.iter().cycle().take((self.lanes() / self.width) as usize).cloned().collect()
    }

    /// The chunks at each distance from the addresses. The distances differ by whole elements.
    pub(super) fn load_vectors(&mut self, addresses: &Addresses, ty: Type, distances: &[i64]) -> Vec<Chunks> {
        let (size, extent) = (i64::from(ty.bytes()), extent(distances, ty));
        let has_words = size < 4 && extent.end - extent.start >= 4;
        if let Addresses::Linear { rows, pattern } = addresses
            && let Some(step) = self.widest_step(pattern, size)
            && step < BLOCK.min(4 * size + 1)
            && !(has_words && step >= 4)
        {
            let chunks = self.for_linear_chunks(rows, pattern, |e, row, offsets| {
                e.load_dense(row, offsets, ty, distances)
            });
            return by_member(&chunks);
        }
        if let &Addresses::Indexed { base: Some(base), ref indices, scale } = addresses
            && size < 4
            && scale % 4 != 0
            && indices[0].ty.scalar == Type::I32
            && (self.uses_gathers() || self.width > 1 && extent.end - extent.start == 3)
        {
            return self.gather_narrow(base, indices, scale, ty, distances);
        }
        if size < 4 && extent.end - extent.start > size {
            return self.load_in_words(
                addresses,
                ty,
                distances,
                if has_words { Type::I32 } else { Type::I16 },
            );
        }
        let count = match addresses {
            Addresses::Linear { rows, .. } | Addresses::ActiveRun { rows } => {
                rows.len() * self.chunks_per_row()
            }
            Addresses::Indexed { indices, .. } => self.distinct_chunks(indices),
        };
        let chunks: Vec<Vec<Val>> =
            (0..count).map(|chunk| self.load_lanes(addresses, chunk, ty, distances)).collect();
        by_member(
            &chunks.iter().cycle().take((self.lanes() / self.width) as usize).cloned().collect::<Vec<_>>(),
        )
    }

    /// How many chunks there are before the rows repeat.
    fn distinct_chunks(&self, chunks: &[Val]) -> usize {
        let first = &chunks[..self.chunks_per_row()];
        if chunks.chunks(first.len()).all(|row| row == first) { first.len() } else { chunks.len() }
    }

    /// The mean distance between neighbouring lanes in the chunk that is most spread out, if all lanes
    /// lie on one grid of elements.
    pub(super) fn widest_step(&self, pattern: &Pattern, size: i64) -> Option<i64> {
        let offsets = pattern.offsets().unwrap_or(&[0]);
        let spread =
            |chunk: &[i64]| chunk.iter().max().zip(chunk.iter().min()).map_or(0, |(high, low)| high - low);
        let widest = offsets.chunks(self.width as usize).map(spread).max()?;
        offsets.iter().all(|offset| offset % size == 0).then(|| widest / i64::from(self.width - 1).max(1))
    }

    /// Loads all that lies between a chunk's lanes, and picks each member's elements from it.
    fn load_dense(&mut self, row: Val, offsets: &[i64], ty: Type, distances: &[i64]) -> Vec<Val> {
        let (size, lanes) = (i64::from(ty.bytes()), extent(offsets, ty));
        let is_solid = lanes.end - lanes.start <= size * offsets.len() as i64;
        // Members that fall into each other's gaps share their loads.
        let reach = if is_solid { 1 } else { (lanes.end - lanes.start) / (offsets.len() as i64 - 1) };
        let mut results = vec![None; distances.len()];
        for cluster in windows(distances, reach) {
            let own = extent(&cluster.iter().map(|&member| distances[member]).collect::<Vec<_>>(), ty);
            let first = lanes.start + own.start;
            let count = ((lanes.end - size + own.end - first) / size) as u32;
            let piece = (1 << count.ilog2()).min(self.width.max((BLOCK / size) as u32));
            // The last piece overlaps the one before, so as to stay in bounds.
            let starts: Vec<u32> =
                (0..count.div_ceil(piece)).map(|index| (index * piece).min(count - piece)).collect();
            let pieces: Vec<Val> = starts
                .iter()
                .map(|&start| {
                    let pointer = self.displaced(row, first + i64::from(start) * size);
                    self.w.load(Ty { scalar: ty, lanes: piece }, pointer)
                })
                .collect();
            let all = self.w.concatenate(&pieces);
            for member in cluster {
                let place = |&offset: &i64| {
                    let element = ((offset + distances[member] - first) / size) as u32;
                    element / piece * piece + element - starts[(element / piece) as usize]
                };
                results[member] = Some(match count {
                    1 => self.w.splat(all, self.width),
                    _ => self.w.shuffle(all, all, offsets.iter().map(place)),
                });
            }
        }
        results.into_iter().flatten().collect()
    }

    /// Loads narrow members as parts of wider integers.
    fn load_in_words(
        &mut self,
        addresses: &Addresses,
        ty: Type,
        distances: &[i64],
        word: Type,
    ) -> Vec<Chunks> {
        let (size, end) = (i64::from(word.bytes()), extent(distances, ty).end);
        let clusters = windows(distances, size);
        let starts: Vec<i64> = clusters.iter().map(|cluster| distances[cluster[0]].min(end - size)).collect();
        // Only words that are a whole number of words apart can be loaded together.
        let mut words = vec![Chunks::new(); starts.len()];
        for residue in 0..size {
            let (places, on_grid): (Vec<usize>, Vec<i64>) =
                starts.iter().enumerate().filter(|(_, start)| start.rem_euclid(size) == residue).unzip();
            if !places.is_empty() {
                places
                    .into_iter()
                    .zip(self.load_vectors(addresses, word, &on_grid))
                    .for_each(|(place, chunks)| words[place] = chunks);
            }
        }
        let mut results = vec![Chunks::new(); distances.len()];
        for ((cluster, start), word) in clusters.into_iter().zip(starts).zip(words) {
            for member in cluster {
                results[member] = self.part_of(&word, distances[member] - start, ty);
            }
        }
        results
    }

    /// Loads each lane's neighbouring members together, and transposes.
    pub(super) fn load_lanes(
        &mut self,
        addresses: &Addresses,
        chunk: usize,
        ty: Type,
        distances: &[i64],
    ) -> Vec<Val> {
        let (size, extent) = (i64::from(ty.bytes()), extent(distances, ty));
        let mut pointers = None;
        let mut results = vec![None; distances.len()];
        for first in windows(distances, 1).into_iter().map(|same| same[0]) {
            if results[first].is_some() {
                continue;
            }
            let is_near = |distance: i64| distance < distances[first] + BLOCK;
            let last = distances
                .iter()
                .copied()
                .filter(|&distance| is_near(distance))
                .fold(distances[first], i64::max);
            let wanted = (((last - distances[first]) / size + 1) as u64).next_power_of_two();
            let count = self.transposable(ty, wanted.min(1 << ((extent.end - extent.start) / size).ilog2()));
            let start = distances[first].min(extent.end - count * size);

            let vectors = match *addresses {
                Addresses::Indexed { base: Some(base), ref indices, scale }
                    if count == 1 && size >= 4 && self.uses_gathers() =>
                {
                    let pointers = self.vector_of_pointers(base, start, indices[chunk], scale);
                    vec![self.gather(pointers, ty)]
                }
                _ => {
                    let pointers = pointers.get_or_insert_with(|| self.lane_pointers(addresses, chunk));
                    let pieces: Vec<Val> = pointers
                        .iter()
                        .map(|&pointer| {
                            let pointer = self.displaced(pointer, start);
                            self.w.load(Ty { scalar: ty, lanes: count as u32 }, pointer)
                        })
                        .collect();
                    self.transpose_in(&pieces)
                }
            };
            for (index, vector) in (0..).zip(vectors) {
                let members = results.iter_mut().zip(distances);
                members
                    .filter(|(_, distance)| **distance == start + index * size)
                    .for_each(|(result, _)| *result = Some(vector));
            }
        }
        results.into_iter().flatten().collect()
    }

    /// How many of `count` neighbours a transposition can take.
    pub(super) fn transposable(&self, ty: Type, count: u64) -> i64 {
        let fills_block = ty.bytes() >= 4 && i64::from(ty.bytes() * self.width) >= BLOCK;
        if fills_block { count as i64 } else { 1 }
    }

    /// From each lane's `n` neighbouring elements to `n` chunks. The pieces are first put together so
    /// that the shuffles need never cross a block.
    fn transpose_in(&mut self, pieces: &[Val]) -> Vec<Val> {
        let count = pieces[0].ty.lanes as usize;
        if count == 1 {
            return vec![self.w.concatenate(pieces)];
        }
        let sources: Vec<Val> = (0..count)
            .map(|source| {
                let own = lanes_of_source(pieces[0].ty, self.width, source).map(|lane| pieces[lane]);
                self.w.concatenate(&own.collect::<Vec<_>>())
            })
            .collect();
        self.deal(&sources)
    }

    /// Deals the elements of each block out in turn, as cards are.
    fn deal(&mut self, sources: &[Val]) -> Vec<Val> {
        if sources.len() == 1 {
            return sources.to_vec();
        }
        let (width, block) = (self.width, BLOCK as u32 / sources[0].ty.scalar.bytes());
        let [evens, odds] = [0, 1].map(|parity| {
            let place = move |lane: u32| {
                let (start, index) = (lane / block * block, 2 * (lane % block) + parity);
                start + index % block + index / block * width
            };
            let halves: Vec<Val> = sources
                .chunks(2)
                .map(|pair| self.w.shuffle(pair[0], pair[1], (0..width).map(place)))
                .collect();
            self.deal(&halves)
        });
        evens.into_iter().zip(odds).flat_map(<[Val; 2]>::from).collect()
    }
}

/// The lanes whose pieces make up one source of a transposition, in order.
pub fn lanes_of_source(piece: Ty, width: u32, source: usize) -> impl Iterator<Item = usize> {
    let block = BLOCK as usize / piece.scalar.bytes() as usize;
    let per_source = block / piece.lanes as usize;
    (0..width as usize).filter(move |lane| lane % block / per_source == source)
}

/// The members in order of distance, cut into runs that each span less than `reach`.
pub fn windows(distances: &[i64], reach: i64) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..distances.len()).collect();
    order.sort_by_key(|&member| distances[member]);
    let mut runs: Vec<Vec<usize>> = Vec::new();
    for member in order {
        match runs.last_mut() {
            Some(run) if distances[member] - distances[run[0]] < reach => run.push(member),
            _ => runs.push(vec![member]),
        }
    }
    runs
}

/// From each chunk's members to each member's chunks.
fn by_member(chunks: &[Vec<Val>]) -> Vec<Chunks> {
    (0..chunks[0].len()).map(|member| chunks.iter().map(|members| members[member]).collect()).collect()
}
