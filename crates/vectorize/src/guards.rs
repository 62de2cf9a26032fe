//! Finds the code that only the first few work-items of a group run, as under `if (get_local_id(0) < 4)`.

use ferrocl_ir::analysis::{Cfg, DomTree};
use ferrocl_ir::{Block, EntitySet, Function, SecondaryMap, Terminator};
use ferrocl_passes::for_local_ids;

/// For each block, how many work-items along each dimension, counted from the first, include all that run it.
pub fn reach(func: &Function, local_size: [u64; 3]) -> SecondaryMap<Block, [u64; 3]> {
    let cfg = Cfg::new(func);
    let (dominators, mut reach) = (DomTree::new(&cfg), SecondaryMap::with_default(local_size));
    for &block in cfg.order() {
        let mut ends = dominators.parent(block).map_or(local_size, |parent| reach[parent]);
        let mut ways_in = cfg.predecessors(block).iter().filter(|&&from| !cfg.is_retreating(from, block));
        if let (Some(&from), None) = (ways_in.next(), ways_in.next())
            && let Terminator::Branch(test, [yes, no]) = &func.blocks[from].terminator
            && yes.target != no.target
        {
            for (dim, end) in ends.iter_mut().enumerate() {
                let may_come = |&id: &u64| {
                    let ids = [0, 1, 2].map(|each| (each == dim).then_some(id));
                    for_local_ids(func, *test, ids).is_none_or(|holds| (holds != 0) == (yes.target == block))
                };
                *end = (1..*end).rfind(may_come).map_or(1, |last| last + 1);
            }
        }
        reach[block] = ends;
    }
    reach
}

/// The blocks that only a group's first work-item runs. None are known if the group's size is not.
pub fn leaders_blocks(func: &Function, local_size: Option<[u64; 3]>) -> EntitySet<Block> {
    let mut blocks = EntitySet::new();
    if let Some(reach) = local_size.map(|size| reach(func, size)) {
        blocks.extend(func.blocks.keys().filter(|&block| reach[block] == [1; 3]));
    }
    blocks
}
