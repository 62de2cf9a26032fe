//! The order in which a gang visits blocks.
//!
//! Lanes that part ways each wait at a block, and the gang always goes on with the earliest of those
//! blocks. The order is topological, and keeps each loop and each block's dominated blocks together, so
//! lanes meet again as soon as they can, and a block that no lane wants is skipped along with all
//! that needs its values.

use ferrocl_ir::analysis::{Cfg, DomTree, Loop, LoopForest};
use ferrocl_ir::{Block, Function, SecondaryMap};

/// Each level of loop is taken to run this many times.
const TRIPS: f32 = 16.0;
const MAX_DEPTH: u32 = 8;

pub struct Outline {
    pub loops: LoopForest,
    order: Vec<Block>,
    positions: SecondaryMap<Block, u32>,
    /// Where each block's subtree ends in the order.
    ends: SecondaryMap<Block, u32>,
}

impl Outline {
    pub fn new(func: &Function) -> Self {
        let cfg = Cfg::new(func);
        let dominators = DomTree::new(&cfg);
        let loops = LoopForest::new(&cfg, &dominators);

        // What follows a loop hangs from its header, after the loop's own blocks: lanes that leave
        // early wait there for the rest.
        let mut parents: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
        let mut inside: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
        let mut after: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
        for &block in cfg.order() {
            let Some(dominator) = dominators.parent(block) else { continue };
            let left = loops.around(dominator).take_while(|&each| !loops.contains(each, block)).last();
            let parent = left.map_or(dominator, |left| loops.header(left));
            if left.is_some() { &mut after[parent] } else { &mut inside[parent] }.push(block);
            parents[block] = Some(parent);
        }

        let (mut order, mut positions) = (Vec::new(), SecondaryMap::new());
        let mut stack = vec![Function::ENTRY];
        while let Some(block) = stack.pop() {
            positions[block] = order.len() as u32;
            order.push(block);
            stack.extend(inside[block].iter().chain(&after[block]).rev());
        }
        let mut ends: SecondaryMap<Block, u32> = SecondaryMap::new();
        for &block in order.iter().rev() {
            ends[block] = ends[block].max(positions[block] + 1);
            if let Some(parent) = parents[block] {
                ends[parent] = ends[parent].max(ends[block]);
            }
        }
        Outline { loops, order, positions, ends }
    }

    pub fn order(&self) -> &[Block] {
        &self.order
    }

    pub fn position(&self, block: Block) -> u32 {
        self.positions[block]
    }

    pub fn at(&self, position: u32) -> Block {
        self.order[position as usize]
    }

    /// A guess at how often a block runs.
    pub fn weight(&self, block: Block) -> f32 {
        TRIPS.powi(self.loops.block_depth(block).min(MAX_DEPTH) as i32)
    }

    /// The position after the last block that can be reached only through this one.
    pub fn subtree_end(&self, block: Block) -> u32 {
        self.ends[block]
    }

    /// The position after the loop's latch.
    pub fn loop_end(&self, this: Loop) -> u32 {
        self.position(self.loops.header(this)) + self.loops.blocks(this).len() as u32
    }

    /// The preheader and the latch of a loop in standard shape.
    pub fn ways_in(&self, this: Loop) -> [Block; 2] {
        [self.position(self.loops.header(this)), self.loop_end(this)].map(|after| self.at(after - 1))
    }

    /// The blocks that the loop's exits lead to, in order.
    pub fn exit_targets(&self, this: Loop, func: &Function) -> Vec<Block> {
        let exits = self.loops.exits(this, func);
        let mut targets: Vec<Block> =
            exits.map(|(block, edge)| func.blocks[block].terminator.edges()[edge].target).collect();
        targets.sort_by_key(|&target| self.position(target));
        targets.dedup();
        targets
    }
}
