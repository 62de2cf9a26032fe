//! Control flow for a gang: partial linearisation (Moll and Hack, PLDI 2018), with a second, unmasked
//! copy of code for when all lanes agree.
//!
//! A *path* is an open LLVM block together with the IR blocks at which its lanes wait. A uniform branch
//! forks a path. A divergent one leaves lanes waiting at both targets. Each path goes on with the
//! earliest block that it waits for, and there it joins the other paths that do. A path whose lanes all
//! wait at one block is *whole*, and needs no mask.

use std::iter::successors;

use ferrocl_ir::analysis::Loop;
use ferrocl_ir::{Block, Edge, Function, Op, Space, Span, Terminator, Type, Value};
use ferrocl_vectorize::Shape;

use crate::function::{Active, Chunks, Emitter};
use crate::llvm::{Label, Odds, Val};

/// Beyond this many instructions, a second copy costs more compile time than it is likely to win back.
const MAX_COPY_BUDGET: usize = 6000;
/// Masks slow only accesses, which does not show beside this many other instructions.
const COPIED_PER_ACCESS: usize = 40;
/// Without mask registers, a masked store is as slow as this many other masked accesses.
const MASKED_STORE: usize = 4;

#[derive(Clone)]
struct Waiting {
    block: Block,
    mask: Chunks,
    /// The parts of the block's parameters.
    args: Vec<Val>,
    may_be_empty: bool,
}

#[derive(Clone)]
struct Path {
    end: Label,
    /// In the outline's order.
    waiting: Vec<Waiting>,
}

impl Path {
    fn is_whole(&self) -> bool {
        self.waiting.len() == 1
    }

    fn party(&self) -> Party {
        let others = self.waiting[1..].iter().map(|other| (other.block, other.mask.clone()));
        Party { mask: self.waiting[0].mask.clone(), others: others.collect() }
    }
}

/// The lanes that ran a block, and where the others waited meanwhile.
struct Party {
    mask: Chunks,
    others: Vec<(Block, Chunks)>,
}

impl Party {
    /// Gives lanes that have all met again their old mask, which need not be put together or tested.
    fn reunite(&self, path: &mut Path) {
        let has_not_moved = |waiting: &&mut Waiting| {
            self.others.iter().any(|(block, mask)| *block == waiting.block && *mask == waiting.mask)
        };
        let is_whole_again = path.waiting.len() == self.others.len() + 1;
        let mut moved = path.waiting.iter_mut().filter(|waiting| !has_not_moved(waiting));
        if let (true, Some(party), None) = (is_whole_again, moved.next(), moved.next()) {
            (party.mask, party.may_be_empty) = (self.mask.clone(), false);
        }
    }
}

impl Emitter<'_> {
    pub fn walk(&mut self, args: Vec<Val>) {
        if self.is_entry() {
            let copies = if self.target.is_terse { 1 } else { 3 };
            self.copy_budget = (copies * self.size_of(self.gang.outline.order())).clamp(500, MAX_COPY_BUDGET);
        }
        let mask = self.mask_of(&self.entered.clone());
        let start = Waiting { block: Function::ENTRY, mask, args, may_be_empty: false };
        self.visit(Function::ENTRY, vec![Path { end: self.w.at, waiting: vec![start] }]);
    }

    fn size_of(&self, blocks: &[Block]) -> usize {
        blocks.iter().map(|&block| self.func.blocks[block].insts.len() + 1).sum()
    }

    /// Whether to write the blocks from `first` up to `end` once more, without masks.
    fn affords_copy(&mut self, first: Block, end: u32) -> bool {
        let blocks = &self.gang.outline.order()[self.gang.outline.position(first) as usize..end as usize];
        if !matches!(self.entered, Active::All) || blocks.len() > self.copy_budget {
            return false;
        }
        let insts = blocks.iter().flat_map(|&block| &self.func.blocks[block].insts);
        let stores_are_slow = !self.target.isa.has_mask_registers() && !self.target.is_terse;
        let gains = insts.map(|&value| match self.func.values[value].op {
            Op::Store(access) if stores_are_slow && access.space == Space::Global => MASKED_STORE,
            Op::Store(_) | Op::Atomic(..) | Op::CellSet(_) => 1,
            Op::Load(_) => (self.shape(value) == Shape::Varying).into(),
            _ => 0,
        });
        let size = self.size_of(blocks);
        let left =
            self.copy_budget.checked_sub(size).filter(|_| size <= COPIED_PER_ACCESS * gains.sum::<usize>());
        self.copy_budget = left.unwrap_or(self.copy_budget);
        left.is_some()
    }

    /// Writes a block and its subtree for the paths that lead to it, and returns the paths that leave.
    fn visit(&mut self, block: Block, paths: Vec<Path>) -> Vec<Path> {
        let (mut whole, mut partial): (Vec<_>, Vec<_>) = paths.into_iter().partition(Path::is_whole);
        if !whole.is_empty()
            && !partial.is_empty()
            && !self.affords_copy(block, self.gang.outline.subtree_end(block))
        {
            partial.append(&mut whole);
        }
        let mut leaving = Vec::new();
        for version in [whole, partial].into_iter().filter(|paths| !paths.is_empty()) {
            let mut path = self.merge(version);
            leaving.extend(self.skip_if_empty(&mut path));
            let end = self.gang.outline.subtree_end(block);
            let party = path.party();
            leaving.extend(match self.gang.outline.loops.headed_by(block) {
                Some(this) => {
                    let exits = self.write_loop(this, path);
                    self.visit_all(self.gang.outline.loop_end(this), end, exits, &party)
                }
                None => self.write_subtree(path, end),
            });
        }
        leaving
    }

    /// Visits the subtrees that lie between two positions.
    fn visit_all(&mut self, mut position: u32, end: u32, mut paths: Vec<Path>, party: &Party) -> Vec<Path> {
        paths.iter_mut().for_each(|path| party.reunite(path));
        while position < end {
            let block = self.gang.outline.at(position);
            let arriving: Vec<Path> = paths.extract_if(.., |path| path.waiting[0].block == block).collect();
            let mut leaving = self.visit(block, arriving);
            leaving.iter_mut().for_each(|path| party.reunite(path));
            paths.append(&mut leaving);
            position = self.gang.outline.subtree_end(block);
        }
        paths
    }

    /// Returns the path on which no lane wants the next block.
    fn skip_if_empty(&mut self, path: &mut Path) -> Option<Path> {
        if !std::mem::take(&mut path.waiting[0].may_be_empty) {
            return None;
        }
        self.w.at = path.end;
        let is_wanted = self.w.any(&path.waiting[0].mask);
        let [run, skip] = self.w.fork(is_wanted, Odds::Even);
        path.end = run;
        Some(self.path(skip, path.waiting[1..].to_vec()))
    }

    fn path(&mut self, end: Label, mut waiting: Vec<Waiting>) -> Path {
        if let [only] = &mut waiting[..] {
            // No lane is ever lost, since even those that have returned wait at the last block.
            (only.mask, only.may_be_empty) = (self.mask_of(&self.entered.clone()), false);
        }
        Path { end, waiting }
    }

    fn nobody_waits_at(&mut self, block: Block) -> Waiting {
        let params = self.func.blocks[block].params.iter();
        let types: Vec<_> = params.flat_map(|&param| self.param_types(param)).collect();
        let args = types.into_iter().map(|ty| self.w.constant(ty, 0)).collect();
        Waiting { block, mask: self.broadcast(Val::constant(Type::Bool, 0)), args, may_be_empty: true }
    }

    /// Makes the path wait at each of `blocks`, if only with no lanes.
    fn include(&mut self, path: &mut Path, blocks: &[Block]) {
        for &block in blocks {
            if let Err(index) = self.find(&path.waiting, block) {
                path.waiting.insert(index, self.nobody_waits_at(block));
            }
        }
    }

    fn find(&self, waiting: &[Waiting], block: Block) -> Result<usize, usize> {
        let position = |block| self.gang.outline.position(block);
        waiting.binary_search_by_key(&position(block), |waiting| position(waiting.block))
    }

    fn merge(&mut self, mut paths: Vec<Path>) -> Path {
        let blocks: Vec<Block> =
            paths.iter().flat_map(|path| &path.waiting).map(|waiting| waiting.block).collect();
        paths.iter_mut().for_each(|path| self.include(path, &blocks));
        let arms: Vec<(Label, Vec<Val>)> =
            paths.iter().map(|path| (path.end, registers(&path.waiting))).collect();
        let mut waiting = paths[0].waiting.clone();
        refill(&mut waiting, self.w.join(&arms));
        for (index, merged) in waiting.iter_mut().enumerate() {
            merged.may_be_empty = paths.iter().any(|path| path.waiting[index].may_be_empty);
        }
        Path { end: self.w.at, waiting }
    }

    /// Returns the paths that leave the loop.
    fn write_loop(&mut self, this: Loop, mut path: Path) -> Vec<Path> {
        let (outline, header) = (&self.gang.outline, path.waiting[0].block);
        if !self.gang.shapes.is_divergent(this) {
            return self.write_rounds(this, path, &[], false).0;
        }
        let tests = outline
            .loops
            .exits(this, self.func)
            .flat_map(|(block, _)| self.func.blocks[block].terminator.operands());
        // A test that the optimiser put together has no place in the source, but its parts have.
        let parts = tests
            .flat_map(|&test| successors(Some(test), |&test| self.func.values[test].args.first().copied()));
        self.remarks
            .divergent_loops
            .extend(parts.map(|part| self.func.values[part].span).find(|&span| span != Span::NONE));
        let mut leaving = Vec::new();
        if path.is_whole() && self.affords_copy(header, outline.loop_end(this)) {
            let parted;
            (leaving, parted) = self.write_rounds(this, path, &[], false);
            if parted.is_empty() {
                return leaving;
            }
            path = self.merge(parted);
        }
        let exits = outline.exit_targets(this, self.func);
        leaving.extend(self.write_rounds(this, path, &exits, true).0);
        leaving
    }

    /// Writes the loop once. A masked loop carries its mask and the lanes that wait at its `exits`. Any
    /// other cannot go on when lanes have left it, and returns such paths second.
    fn write_rounds(
        &mut self,
        this: Loop,
        mut path: Path,
        exits: &[Block],
        is_masked: bool,
    ) -> (Vec<Path>, Vec<Path>) {
        let header = path.waiting[0].block;
        self.include(&mut path, exits);
        let changes = |waiting: &Waiting| waiting.block == header || exits.contains(&waiting.block);
        let carried = |path: &Path| match is_masked {
            true => registers(path.waiting.iter().filter(|waiting| changes(waiting))),
            false => path.waiting[0].args.clone(),
        };
        self.w.at = path.end;
        let (top, phis) = self.w.open_loop(&carried(&path));
        let values = phis.iter().map(|phi| phi.value).collect();
        if is_masked {
            refill(path.waiting.iter_mut().filter(|waiting| changes(waiting)), values);
        } else {
            path.waiting[0].args = values;
        }
        path.end = top;

        let (mut leaving, mut parted) = (Vec::new(), Vec::new());
        for mut path in self.write_subtree(path, self.gang.outline.loop_end(this)) {
            if path.waiting[0].block != header {
                leaving.push(path);
                continue;
            }
            leaving.extend(self.skip_if_empty(&mut path));
            if !is_masked && self.gang.shapes.is_divergent(this) && !path.is_whole() {
                parted.push(path);
                continue;
            }
            self.include(&mut path, exits);
            self.w.at = path.end;
            if self.target.stoppable {
                self.poll_stop();
            }
            self.w.repeat(top, &phis, &carried(&path));
        }
        (leaving, parted)
    }

    /// Writes the path's next block, and the subtrees between it and `end`.
    fn write_subtree(&mut self, mut path: Path, end: u32) -> Vec<Path> {
        self.scoped(|e| {
            let party = path.party();
            let Waiting { block, mask, args, .. } = path.waiting.remove(0);
            e.w.at = path.end;
            e.active = if path.waiting.is_empty() { e.entered.clone() } else { Active::Some(mask) };
            let mut args = &args[..];
            for &param in &e.func.blocks[block].params {
                let count = e.param_types(param).len();
                e.bind_param(param, args.split_off(..count).expect("each parameter has its parts"));
            }
            e.instructions(block);
            let paths = e.terminator(block, path.waiting);
            e.visit_all(e.gang.outline.position(block) + 1, end, paths, &party)
        })
    }

    fn terminator(&mut self, block: Block, others: Vec<Waiting>) -> Vec<Path> {
        match &self.func.blocks[block].terminator {
            Terminator::Return(results) => {
                self.leave(results);
                Vec::new()
            }
            Terminator::Jump(edge) => vec![self.send_all(self.w.at, edge, others)],
            Terminator::Branch(condition, edges)
                if let Some(condition) = self.linear(*condition).and_then(|form| form.as_uniform()) =>
            {
                let [yes, no] = self.w.fork(condition, Odds::Even);
                vec![self.send_all(yes, &edges[0], others.clone()), self.send_all(no, &edges[1], others)]
            }
            Terminator::Branch(condition, edges) => self.scoped(|e| e.diverge(*condition, edges, others)),
            Terminator::Switch { .. } | Terminator::Open => unreachable!("the function is canonical"),
        }
    }

    fn diverge(&mut self, condition: Value, edges: &[Edge; 2], mut waiting: Vec<Waiting>) -> Vec<Path> {
        let mut paths = Vec::new();
        let tests_agreement =
            waiting.is_empty() && matches!(self.entered, Active::All) && self.copy_budget > 0;
        self.remarks.has_masked_branches = true;
        let linear = self.linear(condition).filter(|_| tests_agreement);
        if let Some(linear) = &linear {
            for (edge, holds) in edges.iter().zip([true, false]) {
                let agree = self.verdict(linear, holds);
                paths.push(self.send_all_if(agree, Odds::Usually, edge));
            }
        }
        let (active, holds) = (self.active_mask(), self.vector(condition));
        let yes = self.map(&[&active, &holds], |e, args| e.w.and(args[0], args[1]));
        let no = self.map(&[&active, &holds], |e, args| {
            let fails = e.w.not(args[1]);
            e.w.and(args[0], fails)
        });
        let both_have_lanes = tests_agreement && linear.is_none();
        if both_have_lanes {
            let all = self.w.all(&holds);
            paths.push(self.send_all_if(all, Odds::Even, &edges[0]));
            let any = self.w.any(&holds);
            let none = self.w.not(any);
            paths.push(self.send_all_if(none, Odds::Even, &edges[1]));
        }
        for (edge, mask) in edges.iter().zip([yes, no]) {
            // The lanes that go the other way may as well be written too, which needs no new mask.
            let written = if edges[0].target == edges[1].target { mask.clone() } else { active.clone() };
            self.send(edge, mask, &written, !both_have_lanes, &mut waiting);
        }
        paths.push(self.path(self.w.at, waiting));
        paths
    }

    /// Forks off a whole path along `edge`, and goes on where the condition fails.
    fn send_all_if(&mut self, condition: Val, odds: Odds, edge: &Edge) -> Path {
        let [taken, rest] = self.w.fork(condition, odds);
        let path = self.send_all(taken, edge, Vec::new());
        self.w.at = rest;
        path
    }

    fn send_all(&mut self, from: Label, edge: &Edge, mut waiting: Vec<Waiting>) -> Path {
        self.w.at = from;
        let mask = self.active_mask();
        self.scoped(|e| e.send(edge, mask.clone(), &mask, false, &mut waiting));
        self.path(self.w.at, waiting)
    }

    fn union(&mut self, a: &[Val], b: &[Val]) -> Chunks {
        self.map(&[a, b], |e, masks| e.w.binary("or", masks[0], masks[1]))
    }

    /// Sends the lanes of `mask`. The arguments are `written` for those, and any others that are active.
    fn send(
        &mut self,
        edge: &Edge,
        mask: Chunks,
        written: &[Val],
        may_be_empty: bool,
        waiting: &mut Vec<Waiting>,
    ) {
        let params = &self.func.blocks[edge.target].params;
        let args = self.pass(params, &edge.args);
        match self.find(waiting, edge.target) {
            Err(index) => waiting.insert(index, Waiting { block: edge.target, mask, args, may_be_empty }),
            Ok(index) => {
                assert!(
                    params.iter().all(|&param| self.shape(param) == Shape::Varying),
                    "lanes meet at {}",
                    edge.target
                );
                let earlier = &mut waiting[index];
                earlier.args = self.blend_parts(written, &args, &earlier.args);
                earlier.mask = self.union(&earlier.mask, &mask);
                earlier.may_be_empty &= may_be_empty;
            }
        }
    }
}

fn registers<'a>(waiting: impl IntoIterator<Item = &'a Waiting>) -> Vec<Val> {
    waiting.into_iter().flat_map(|waiting| waiting.mask.iter().chain(&waiting.args)).copied().collect()
}

/// The inverse of [`registers`].
fn refill<'a>(waiting: impl IntoIterator<Item = &'a mut Waiting>, values: Vec<Val>) {
    let places = waiting.into_iter().flat_map(|waiting| waiting.mask.iter_mut().chain(&mut waiting.args));
    places.zip(values).for_each(|(place, value)| *place = value);
}
