//! Chooses packs. They grow from the records that a function loads and stores, through operands and users
//! that are alike. A *web* of packs that lead to each other is kept if it saves more shuffles than it needs.

use std::collections::BTreeMap;

use ferrocl_ir::{BinaryOp, Block, EntitySet, Inst, Op, SecondaryMap, Type, UnaryOp, Value};
use ferrocl_vectorize::Shape;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Members, Packs, operand_lists};
use crate::function::Emitter;
use crate::memory::Records;

/// Costs are in transpositions. This is that of giving one value to all the components of its lane's record.
const SPREAD: f32 = 0.5;
/// How many of a value's users are tried.
const MAX_USERS: usize = 8;
/// A member that is needed before its pack is complete is computed by recursion, down the whole of its chain.
const MAX_DEPTH: u32 = 2000;

/// What a list of values is to a pack that uses it.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The same in a whole row, and so free to pack.
    Shared,
    /// A pack itself.
    Loads,
    Params,
    Arithmetic,
    /// To be packed by shuffles.
    Repeated,
    Mixed,
}

struct Planner<'a> {
    emitter: &'a Emitter<'a>,
    records: Records,
    /// The block of each parameter and instruction, and its place there.
    homes: SecondaryMap<Value, Option<(Block, usize)>>,
    /// The length of the longest chain of arithmetic that ends in each value.
    depths: SecondaryMap<Value, u32>,
    /// The instructions that use each value, and the parameters that it is passed to.
    users: SecondaryMap<Value, Vec<Value>>,
    /// What branches test and the function returns.
    tested: EntitySet<Value>,
    /// The records that are stored whole, by what they store.
    stores: FxHashMap<Members, Vec<Members>>,
    /// Those of all webs, kept or not.
    kinds: FxHashMap<Members, Kind>,
    members: EntitySet<Value>,
}

impl Emitter<'_> {
    pub fn plan_packs(&self) -> Packs {
        let (records, mut packs) = (self.find_records(), Packs::default());
        let seeds = records.all.clone();
        if seeds.is_empty() {
            return packs;
        }
        let mut planner = Planner::new(self, records);
        let seeds: Vec<Members> = seeds.iter().map(|record| planner.moved_by(record)).collect();
        seeds.into_iter().for_each(|seed| planner.grow(seed));
        for web in planner.webs().into_iter().filter(|web| planner.gain(web) > 0.0) {
            web.into_iter().for_each(|members| planner.adopt(members, &mut packs));
        }
        packs
    }
}

/// An estimate has an instruction for each width of vector. A long division has vector code only for
/// a gang's own chunks.
fn depends_on_width(inst: &Inst) -> bool {
    match inst.op {
        Op::Unary(UnaryOp::RecipEstimate | UnaryOp::RsqrtEstimate) => true,
        Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem) => inst.ty == Type::I64,
        _ => false,
    }
}

impl<'a> Planner<'a> {
    fn new(emitter: &'a Emitter, records: Records) -> Self {
        let (func, mut homes, mut users) =
            (emitter.func, SecondaryMap::new(), SecondaryMap::<_, Vec<_>>::new());
        let (mut tested, mut depths) = (EntitySet::new(), SecondaryMap::new());
        for &block in emitter.gang.outline.order() {
            let data = &func.blocks[block];
            for (place, &value) in data.params.iter().chain(&data.insts).enumerate() {
                homes[value] = Some((block, place));
                if func.values[value].op.is_pure() {
                    depths[value] =
                        func.values[value].args.iter().map(|&arg| depths[arg] + 1).max().unwrap_or(0);
                }
                func.values[value]
                    .args
                    .iter()
                    .chain(&emitter.passed[value])
                    .for_each(|&arg| users[arg].push(value));
            }
            tested.extend(data.terminator.operands().iter().copied());
        }
        let (stores, kinds, members) = Default::default();
        Planner { emitter, records, homes, depths, users, tested, stores, kinds, members }
    }

    /// The values that a record's accesses load or store.
    fn moved_by(&mut self, record: &Members) -> Members {
        let stored = record.iter().map(|&access| self.emitter.func.values[access].args.get(1).copied());
        let Some(stored) = stored.collect::<Option<Members>>() else { return record.clone() };
        self.stores.entry(stored.clone()).or_default().push(record.clone());
        stored
    }

    fn kind(&self, list: &[Value]) -> Kind {
        let (e, first) = (self.emitter, &self.emitter.func.values[list[0]]);
        if let Some(&kind) = self.kinds.get(list) {
            return kind;
        } else if list.iter().all(|&value| e.shape(value).is_uniform_in_rows()) {
            return Kind::Shared;
        } else if list.iter().all(|&value| value == list[0]) {
            return Kind::Repeated;
        }
        let block = |value: Value| self.homes[value].map(|(block, _)| block);
        // Overlapping records share some of their work. The steps of one running sum only seem to.
        let may_be_shared =
            first.op != Op::Param && list.iter().all(|&value| self.depths[value] == self.depths[list[0]]);
        let is_alike = |(index, &value): (usize, &Value)| {
            let (inst, from) =
                (&e.func.values[value], |inst: &Inst| inst.args.first().map(|&arg| e.func.ty(arg)));
            (inst.op, inst.ty, from(inst), block(value)) == (first.op, first.ty, from(first), block(list[0]))
                && e.shape(value) == Shape::Varying
                && self.depths[value] <= MAX_DEPTH
                && !list[..index].contains(&value)
                && (may_be_shared || !self.members.contains(value))
        };
        match first.op {
            _ if !list.iter().enumerate().all(is_alike) => Kind::Mixed,
            Op::Load(_) if self.records.gain(list).is_some() => Kind::Loads,
            Op::Param if !e.passed[list[0]].is_empty() => Kind::Params,
            Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Select | Op::Cast(_) if !depends_on_width(first) => {
                Kind::Arithmetic
            }
            Op::IntCompare(_) | Op::FloatCompare(_) => Kind::Arithmetic,
            _ => Kind::Mixed,
        }
    }

    fn inputs(&self, members: &[Value], kind: Kind) -> Vec<Members> {
        let passed = &self.emitter.passed;
        match kind {
            Kind::Arithmetic => operand_lists(self.emitter.func, members),
            Kind::Params => (0..passed[members[0]].len())
                .map(|edge| members.iter().map(|&param| passed[param][edge]).collect())
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The lists of users that are alike, and that need no shuffles for their other operands.
    fn users_of(&self, members: &[Value]) -> Vec<Members> {
        let func = self.emitter.func;
        let nth_user = |index: usize| {
            let op = func.values[self.users[members[0]][index]].op;
            let alike =
                |member: Value| self.users[member].iter().filter(move |&&user| func.values[user].op == op);
            let rank =
                self.users[members[0]][..index].iter().filter(|&&user| func.values[user].op == op).count();
            members.iter().map(|&member| alike(member).nth(rank).copied()).collect::<Option<Members>>()
        };
        let fits = |users: &Members| {
            let inputs = self.inputs(users, self.kind(users));
            let needs_shuffles = |list: &Members| matches!(self.kind(list), Kind::Repeated | Kind::Mixed);
            inputs.iter().any(|list| list[..] == *members) && !inputs.iter().any(needs_shuffles)
        };
        (0..self.users[members[0]].len().min(MAX_USERS)).filter_map(nth_user).filter(fits).collect()
    }

    fn grow(&mut self, seed: Members) {
        let mut pending = vec![seed];
        while self.kinds.len() < self.emitter.func.values.len()
            && let Some(list) = pending.pop()
        {
            let kind = self.kind(&list);
            if matches!(kind, Kind::Loads | Kind::Params | Kind::Arithmetic)
                && self.kinds.insert(list.clone(), kind).is_none()
            {
                self.members.extend(list.iter().copied());
                pending.extend(self.users_of(&list).into_iter().chain(self.inputs(&list, kind)));
            }
        }
    }

    fn webs(&self) -> Vec<Vec<Members>> {
        let mut links: BTreeMap<Members, Vec<Members>> = BTreeMap::new();
        for (members, &kind) in &self.kinds {
            let inputs =
                self.inputs(members, kind).into_iter().filter(|input| self.kinds.contains_key(input));
            for input in inputs.chain([members.clone()]) {
                links.entry(input.clone()).or_default().push(members.clone());
                links.entry(members.clone()).or_default().push(input);
            }
        }
        let next_web = || {
            let (first, mut pending) = links.pop_first()?;
            let mut web = vec![first];
            while let Some(list) = pending.pop() {
                if let Some(linked) = links.remove(&list) {
                    pending.extend(linked);
                    web.push(list);
                }
            }
            Some(web)
        };
        std::iter::from_fn(next_web).collect()
    }

    /// How often a value is likely to be computed.
    fn weight(&self, value: Value) -> f32 {
        self.homes[value].map_or(0.0, |(block, _)| self.emitter.gang.outline.weight(block))
    }

    /// LLVM moves shuffles out of a loop if their operands or their users are outside it.
    fn gain(&self, web: &[Members]) -> f32 {
        let stores = web.iter().filter_map(|members| self.stores.get(members)).flatten();
        let moved = |record: &Members| self.records.gain(record).unwrap_or(0.0) * self.weight(record[0]);
        let mut gain: f32 = stores.clone().map(moved).sum();
        let inside: FxHashSet<Value> = web.iter().chain(stores).flatten().copied().collect();
        for members in web {
            let (kind, weight) = (self.kinds[members], self.weight(members[0]));
            let outsiders =
                members.iter().flat_map(|&member| &self.users[member]).filter(|user| !inside.contains(user));
            let tests = members.iter().filter(|&&member| self.tested.contains(member));
            gain -= outsiders.chain(tests).map(|&user| self.weight(user)).fold(0.0, f32::max).min(weight);
            gain += if kind == Kind::Loads { moved(members) } else { 0.0 };
            for list in self.inputs(members, kind) {
                let cost = match self.kind(&list) {
                    _ if self.kinds.contains_key(&list) => 0.0,
                    Kind::Shared => 0.0,
                    Kind::Repeated => SPREAD,
                    _ => 1.0,
                };
                gain -= cost * list.iter().map(|&value| self.weight(value)).fold(0.0, f32::max).min(weight);
            }
        }
        gain
    }

    fn adopt(&self, members: Members, packs: &mut Packs) {
        let kind = self.kinds[&members];
        if kind == Kind::Loads {
            return packs.loaded.entry(members[0]).or_default().push(members);
        }
        packs.owners.extend(members.iter().map(|&member| (member, members.clone())));
        if let Some(&last) = members.iter().max_by_key(|&&member| self.homes[member])
            && kind == Kind::Arithmetic
        {
            packs.due.entry(last).or_default().push(members);
        }
    }
}
