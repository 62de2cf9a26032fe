//! Keeps records, such as a `float4` for each lane, in their order in memory for as long as every
//! component is treated alike. Arithmetic from load to store then needs no transposition at all.
//!
//! A *pack* is a list of values, its *members*, held in one vector for each of the gang's chunks, with that
//! chunk's records end to end. Any list can be packed or taken apart by shuffles, so a plan decides only speed.

mod plan;

use ferrocl_ir::{Function, Op, Value};
use ferrocl_vectorize::Shape;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::function::{Chunks, Emitter};
use crate::llvm::{Ty, Val};

pub type Members = SmallVec<Value, 4>;

/// The packs that a function is written with.
#[derive(Default)]
pub struct Packs {
    /// For a parameter or the result of arithmetic, a pack that it can be taken from.
    owners: FxHashMap<Value, Members>,
    /// Packs of arithmetic, by their last member.
    due: FxHashMap<Value, Vec<Members>>,
    /// Packs of loads, by their first member.
    loaded: FxHashMap<Value, Vec<Members>>,
}

impl Packs {
    pub fn owner(&self, value: Value) -> Option<&Members> {
        self.owners.get(&value)
    }

    pub fn loaded_from(&self, first: Value) -> &[Members] {
        self.loaded.get(&first).map_or(&[], Vec::as_slice)
    }
}

/// For each operand of instructions that are alike, those of all of them. The optimiser may have put
/// operands that commute in either order.
fn operand_lists(func: &Function, members: &[Value]) -> Vec<Members> {
    let first = &func.values[members[0]];
    let kind = |value: Value| std::mem::discriminant(&func.values[value].op);
    let operand = |index: usize, member: Value| {
        let args = &func.values[member].args;
        let is_swapped = (first.op.is_commutative() || first.op == Op::Fma)
            && args[0] != first.args[0]
            && (args[1] == first.args[0] || kind(args[0]) != kind(first.args[0]));
        args[if is_swapped && index < 2 { 1 - index } else { index }]
    };
    (0..first.args.len())
        .map(|index| members.iter().map(|&member| operand(index, member)).collect())
        .collect()
}

impl Emitter<'_> {
    /// Writes the packs that end with this instruction.
    pub fn compute_packs(&mut self, value: Value) {
        let inst = &self.func.values[value];
        for members in self.packs.due.get(&value).cloned().unwrap_or_default() {
            let operands: Vec<Chunks> =
                operand_lists(self.func, &members).iter().map(|operands| self.pack(operands)).collect();
            let chunks = self.apply(inst.op, inst.ty, self.func.ty(inst.args[0]), &operands);
            self.memo.remember_pack(members, chunks);
        }
    }

    pub fn pack(&mut self, members: &[Value]) -> Chunks {
        if let Some(known) = self.memo.pack(members) {
            return known;
        }
        let (count, lanes) = (members.len() as u32, members.len() as u32 * self.width);
        if members.iter().all(|&member| self.shape(member).is_uniform_in_rows()) {
            let rows = Shape::Strided { stride: 0, by_row: true };
            let scalars: Vec<Chunks> = members.iter().map(|&member| self.parts(member, rows)).collect();
            let rows = self.map(&scalars.iter().map(|rows| &rows[..]).collect::<Vec<_>>(), |e, record| {
                if record.iter().all(|&scalar| scalar == record[0]) {
                    return e.w.splat(record[0], lanes);
                }
                let stored = e.w.ty(record[0].ty.scalar, lanes).scalar;
                let record: Vec<Val> =
                    record.iter().map(|&scalar| e.w.resize(scalar, stored, true)).collect();
                let record = e.w.concatenate(&record);
                e.w.shuffle(record, record, (0..lanes).map(|lane| lane % count))
            });
            return rows
                .into_iter()
                .flat_map(|row| std::iter::repeat_n(row, self.chunks_per_row()))
                .collect();
        }
        let components: Vec<Chunks> = members.iter().map(|&member| self.vector(member)).collect();
        self.interleave(&components.iter().map(|chunks| &chunks[..]).collect::<Vec<_>>())
    }

    /// From the chunks of each member to those of their pack.
    pub fn interleave(&mut self, components: &[&[Val]]) -> Chunks {
        let (count, width) = (components.len() as u32, self.width);
        self.map(components, |e, parts| {
            let parts = if parts.iter().all(|&part| part == parts[0]) { &parts[..1] } else { parts };
            let all = e.w.concatenate(parts);
            let source = |lane: u32| (lane % count * width + lane / count) % all.ty.lanes;
            e.w.shuffle(all, all, (0..count * width).map(source))
        })
    }

    /// A member's own chunks, if its pack has been written.
    pub fn unpack(&mut self, value: Value) -> Option<Chunks> {
        let members = self.packs.owner(value)?;
        let (chunks, count) = (self.memo.pack(members)?, members.len() as u32);
        let component = members.iter().position(|&member| member == value)? as u32;
        let lanes = (0..self.width).map(|lane| lane * count + component);
        Some(self.map(&[&chunks], |e, pack| e.w.shuffle(pack[0], pack[0], lanes.clone())))
    }

    /// The registers in which a block takes a parameter. The first member of a pack takes those of all.
    pub fn param_types(&self, param: Value) -> Vec<Ty> {
        let types = self.types(self.shape(param), self.func.ty(param));
        match self.packs.owner(param) {
            Some(members) if members[0] != param => Vec::new(),
            Some(members) => types.map(|ty| Ty { lanes: ty.lanes * members.len() as u32, ..ty }).collect(),
            None => types.collect(),
        }
    }

    pub fn bind_param(&mut self, param: Value, parts: &[Val]) {
        match self.packs.owner(param) {
            Some(members) if members[0] != param => {}
            Some(members) => self.memo.remember_pack(members.clone(), parts.into()),
            None => self.bind(param, parts),
        }
    }

    /// What an edge passes, as [`Emitter::param_types`] has it.
    pub fn pass(&mut self, params: &[Value], args: &[Value]) -> Vec<Val> {
        let packed = params.iter().zip(args).filter(|(param, _)| self.packs.owner(**param).is_some());
        let given: FxHashMap<&Value, &Value> = packed.collect();
        let mut parts = Vec::new();
        for (&param, &arg) in params.iter().zip(args) {
            match self.packs.owner(param) {
                Some(members) if members[0] != param => {}
                Some(members) => {
                    let args: Members = members.iter().map(|member| *given[member]).collect();
                    parts.extend(self.pack(&args));
                }
                None => parts.extend(self.parts(arg, self.shape(param))),
            }
        }
        parts
    }

    /// Like [`Emitter::blend`], for chunks of which some may be packs.
    pub fn blend_parts(&mut self, mask: &[Val], new: &[Val], old: &[Val]) -> Vec<Val> {
        let mut parts = Vec::new();
        for (new, old) in new.chunks(mask.len()).zip(old.chunks(mask.len())) {
            let mask = self.interleave(&vec![mask; (new[0].ty.lanes / self.width) as usize]);
            parts.extend(self.blend(&mask, new, old));
        }
        parts
    }
}
