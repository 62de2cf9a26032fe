//! Loads and stores of whole records, as [packs](crate::packs).

use ferrocl_ir::{Type, Value};
use rustc_hash::FxHashMap;

use super::group::{Group, Member};
use super::load::{BLOCK, windows};
use super::{Addresses, Arms, Step};
use crate::function::{Active, Chunks, Emitter};
use crate::linear::Pattern;
use crate::llvm::{Ty, Val};
use crate::packs::Members;

const MAX_COMPONENTS: usize = 16;
/// What a pack saves, in transpositions, where each lane's record must still be moved by itself.
const SCATTERED_GAIN: f32 = 0.7;
/// Likewise for a record that fits a word, and so is taken apart by shifts.
const WORD_GAIN: f32 = 0.3;

/// The accesses of a function that could be moved as packs.
#[derive(Default)]
pub struct Records {
    /// Those that look like a vector or a struct, each in its order in memory.
    pub all: Vec<Members>,
    places: FxHashMap<Value, Place>,
}

#[derive(Clone, Copy)]
struct Place {
    /// The access that comes next in memory, in the same group.
    next: Option<Value>,
    size: u64,
    /// The likely distance between neighbouring lanes.
    stride: Option<u64>,
}

impl Records {
    /// What moving these accesses as a pack saves, in transpositions. Nothing if they are not a record.
    pub fn gain(&self, accesses: &[Value]) -> Option<f32> {
        let Place { size, stride, .. } = *self.places.get(&accesses[0])?;
        let is_solid =
            accesses.array_windows().all(|[a, b]| self.places.get(a).is_some_and(|a| a.next == Some(*b)));
        let bytes = size * accesses.len() as u64;
        match stride {
            _ if !is_solid => None,
            Some(stride) if stride <= bytes => {
                (stride == bytes).then_some(if bytes <= 4 { WORD_GAIN } else { 1.0 })
            }
            _ => fills_blocks(bytes).then_some(SCATTERED_GAIN),
        }
    }
}

fn fills_blocks(bytes: u64) -> bool {
    bytes.is_power_of_two() && bytes >= BLOCK as u64
}

/// The members in their order in memory, cut at every gap.
pub(super) fn runs(group: &Group) -> Vec<Vec<usize>> {
    let (distances, size) = (group.distances(), i64::from(group.ty.bytes()));
    windows(&distances, 1)
        .concat()
        .chunk_by(|&a, &b| distances[b] - distances[a] == size)
        .map(Vec::from)
        .collect()
}

impl Emitter<'_> {
    pub fn find_records(&self) -> Records {
        let mut records = Records::default();
        let blocks = self.gang.outline.order().iter().filter(|_| self.columns > 1);
        for step in blocks.flat_map(|&block| self.group_accesses(block).into_values()) {
            let Step::Group(group) = step else { continue };
            if group.members.len() == 1 || self.is_interleaved(&group) {
                continue;
            }
            let (size, stride) = (u64::from(group.ty.bytes()), self.slope(group.offset));
            for run in runs(&group) {
                let run = run.into_iter().map(|member| group.members[member].inst);
                let nexts = run.clone().skip(1).map(Some).chain([None]);
                records.places.extend(run.zip(nexts.map(|next| Place { next, size, stride })));
            }
            let whole = self.as_records(&group).into_iter().map(|record| insts(&record));
            let whole: Vec<Members> = whole.filter(|record| records.gain(record).is_some()).collect();
            records.all.extend(whole);
        }
        records.all.sort_unstable();
        records
    }

    /// Cuts the group into records, as long as the distance between lanes where that is short.
    fn as_records(&self, group: &Group) -> Vec<Vec<Member>> {
        let between_lanes =
            self.slope(group.offset).map(|stride| stride as usize / group.ty.bytes() as usize);
        let most = between_lanes.map_or(MAX_COMPONENTS, |count| count.clamp(1, MAX_COMPONENTS));
        let runs = runs(group);
        let records = runs.iter().flat_map(|run| run.chunks(most)).filter(|record| record.len() > 1);
        records.map(|record| record.iter().map(|&member| group.members[member]).collect()).collect()
    }

    /// The planned packs that lie within the group, each with its distance.
    pub(super) fn packs_of(&self, group: &Group) -> Vec<(Members, i64)> {
        let is_member = |value: &Value| group.members.iter().any(|member| member.inst == *value);
        let starting_at = |member: &Member| {
            let (packs, distance) = (self.packs.loaded_from(member.inst).iter(), member.distance);
            packs.filter(|pack| pack.iter().all(is_member)).map(move |pack| (pack.clone(), distance))
        };
        group.members.iter().flat_map(starting_at).collect()
    }

    /// For each chunk, the pointers to the pieces that make up a pack of records: one, or one for each lane.
    fn pack_pointers(&mut self, addresses: &Addresses, record: Ty, distance: i64) -> Option<Vec<Vec<Val>>> {
        let side_by_side = Pattern::strided(self.columns, record.bytes().into(), Type::I64);
        match addresses {
            Addresses::Linear { rows, pattern } if *pattern == side_by_side => Some(self.for_linear_chunks(
                rows,
                pattern,
                |e, row, at| vec![e.displaced(row, at[0] + distance)],
            )),
            Addresses::Linear { .. } | Addresses::Indexed { .. } if fills_blocks(record.bytes().into()) => {
                let chunks = 0..(self.lanes() / self.width) as usize;
                let chunk = |chunk: usize| {
                    let pointers = self.lane_pointers(addresses, chunk).into_iter();
                    pointers.map(|pointer| self.displaced(pointer, distance)).collect()
                };
                Some(chunks.map(chunk).collect())
            }
            _ => None,
        }
    }

    /// The chunks of each of the group's packs, unless one cannot be loaded whole.
    pub(super) fn load_packs(&mut self, group: &Group, addresses: &Addresses) -> Option<Vec<Chunks>> {
        let packs = self.packs_of(group);
        let load = |(members, distance): (Members, i64)| {
            let record = Ty { scalar: group.ty, lanes: members.len() as u32 };
            let chunk = |e: &mut Self, pointers: Vec<Val>| {
                let piece = Ty { lanes: record.lanes * e.width / pointers.len() as u32, ..record };
                let pieces: Vec<Val> = pointers.into_iter().map(|pointer| e.w.load(piece, pointer)).collect();
                e.w.concatenate(&pieces)
            };
            Some(
                self.pack_pointers(addresses, record, distance)?
                    .into_iter()
                    .map(|at| chunk(self, at))
                    .collect(),
            )
        };
        packs.into_iter().map(load).collect()
    }

    /// Joins the arms of a load or an atomic, and defines its members and packs. An arm gives the parts of the
    /// members, and then those of the packs if it has them.
    pub(super) fn bind_results(&mut self, group: &Group, mut arms: Arms) {
        let (packs, count) =
            (self.packs_of(group), self.types(self.shape(group.members[0].inst), group.ty).len());
        let start =
            |value: &Value| count * group.members.iter().take_while(|member| member.inst != *value).count();
        for (label, parts) in arms.iter_mut().filter(|(_, parts)| parts.len() == count * group.members.len())
        {
            self.w.at = *label;
            for (members, _) in &packs {
                let components: Vec<&[Val]> =
                    members.iter().map(|member| &parts[start(member)..][..count]).collect();
                parts.extend(self.interleave(&components));
            }
        }
        let parts = self.w.join(&arms);
        let mut parts = parts.chunks(count);
        group.members.iter().zip(&mut parts).for_each(|(member, parts)| self.bind(member.inst, parts));
        packs
            .into_iter()
            .zip(parts)
            .for_each(|((members, _), parts)| self.memo.remember_pack(members, parts.into()));
    }

    /// Does nothing unless all the stored values are in packs.
    pub(super) fn store_records(&mut self, group: &Group, addresses: &Addresses) -> Option<()> {
        let records = matches!(self.active, Active::All).then(|| self.as_records(group))?;
        // A streaming store must be aligned to its size, which a part of a lane's record may not be.
        let is_covered = records.iter().map(Vec::len).sum::<usize>() == group.members.len();
        if !is_covered || self.w.is_streaming && records.len() > 1 {
            return None;
        }
        let mut stores = Vec::new();
        for record in &records {
            let stored: Members = record.iter().map(|member| self.stored_by(member.inst)).collect();
            let (chunks, ty) =
                (self.memo.pack(&stored)?, Ty { scalar: group.ty, lanes: record.len() as u32 });
            stores.extend(self.pack_pointers(addresses, ty, record[0].distance)?.into_iter().zip(chunks));
        }
        for (pointers, chunk) in stores {
            let lanes = chunk.ty.lanes / pointers.len() as u32;
            for (index, pointer) in (0..).zip(pointers) {
                let piece = self.w.shuffle(chunk, chunk, index * lanes..(index + 1) * lanes);
                self.w.store(pointer, piece);
            }
        }
        Some(())
    }
}

fn insts(record: &[Member]) -> Members {
    record.iter().map(|member| member.inst).collect()
}
