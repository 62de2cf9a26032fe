//! On random kernels, every pass keeps the result. `SEEDS=FIRST..END` tries other kernels.

use std::ops::Range;

use ferrocl_ir::analysis::{Cfg, DomTree, LoopForest};
use ferrocl_ir::{Function, Module, Program, SecondaryMap, Type, binary, text, verify};
use ferrocl_passes::{Effort, Specialisation, prepare};
use libtest_mimic::Trial;

use crate::generate::{self, BUFFER_BYTES, Random};
use crate::interpret::{run_module, run_program};

const SEEDS: Range<u64> = 0..300;

type Property = fn(&mut Case);

pub fn trials() -> Vec<Trial> {
    let properties: [(&str, Property); 4] = [
        ("both efforts keep results", efforts_keep_results),
        ("the vectoriser's passes keep results", public_passes_keep_results),
        ("text and binary forms round-trip", forms_round_trip),
        ("a damaged module is rejected or prepared", damage_never_panics),
    ];
    let chosen = std::env::var("SEEDS").ok().and_then(|text| {
        let (first, end) = text.split_once("..")?;
        Some(first.parse().ok()?..end.parse().ok()?)
    });
    let trial = |(name, property): (&str, Property)| {
        let mut seeds = chosen.clone().unwrap_or(SEEDS);
        Trial::test(name, move || {
            let failing =
                seeds.find(|&seed| std::panic::catch_unwind(|| property(&mut Case::new(seed))).is_err());
            failing.map_or(Ok(()), |seed| Err(format!("fails with seed {seed}").into()))
        })
    };
    properties.map(trial).into()
}

struct Case {
    random: Random,
    module: Module,
}

impl Case {
    fn new(seed: u64) -> Self {
        let mut random = Random(seed);
        let module = generate::module(&mut random);
        assert_eq!(verify::module(&module), Ok(()));
        Case { random, module }
    }

    fn arguments(&mut self) -> Vec<Vec<u8>> {
        let mut words = |bytes| {
            (0..bytes / 4).flat_map(|_| (self.random.integer(Type::I32) as u32).to_le_bytes()).collect()
        };
        vec![words(BUFFER_BYTES), words(BUFFER_BYTES), words(32)]
    }

    fn check(&self, program: &Program, arguments: &[Vec<u8>]) {
        assert_eq!(verify::program(program), Ok(()), "{program}");
        let (expected, may_read_outside) = run_module(&self.module, arguments);
        let (actual, read_outside) = run_program(program, &self.module, arguments);
        assert!(actual == expected && read_outside <= may_read_outside, "{}\nbecame\n{program}", self.module);
    }
}

fn efforts_keep_results(case: &mut Case) {
    let inputs = [(); 4].map(|()| case.arguments());
    let mut facts = Specialisation::default();
    facts.argument(case.random.below(2) as u32).unaliased = case.random.below(2) == 0;
    for effort in [Effort::Quick, Effort::Brisk, Effort::Full] {
        let program = prepare(&case.module, 0, &facts, effort).unwrap();
        inputs.iter().for_each(|arguments| case.check(&program, arguments));
    }
    facts.argument(1).size = Some(BUFFER_BYTES);
    facts.argument(2).bytes = Some(inputs[0][2].clone());
    case.check(&prepare(&case.module.extract(0), 0, &facts, Effort::Full).unwrap(), &inputs[0]);
}

fn public_passes_keep_results(case: &mut Case) {
    let arguments = case.arguments();
    let mut program = prepare(&case.module, 0, &Specialisation::default(), Effort::Quick).unwrap();
    let passes: [fn(&mut Function); 6] = [
        ferrocl_passes::compute_in_halves,
        ferrocl_passes::simplify,
        ferrocl_passes::hoist_invariants,
        ferrocl_passes::lower_switches,
        |func| _ = ferrocl_passes::unroll(func, Effort::Full),
        |func| {
            ferrocl_passes::close_loops(func);
            assert_closed(func);
        },
    ];
    for _ in 0..5 {
        program.functions.values_mut().for_each(case.random.pick(&passes));
        case.check(&program, &arguments);
    }
}

fn assert_closed(func: &Function) {
    let cfg = Cfg::new(func);
    let loops = LoopForest::new(&cfg, &DomTree::new(&cfg));
    let mut homes = SecondaryMap::new();
    for &block in cfg.order() {
        let data = &func.blocks[block];
        data.params.iter().chain(&data.insts).for_each(|&value| homes[value] = loops.innermost(block));
        let operands = data.insts.iter().flat_map(|&value| func.values[value].args.iter().copied());
        for value in operands.chain(data.terminator.uses()) {
            assert!(homes[value].is_none_or(|home| loops.contains(home, block)), "{value} escapes\n{func}");
        }
    }
    for this in loops.inner_first() {
        let &[preheader, _] = cfg.predecessors(loops.header(this)) else {
            panic!("{this} has no shape\n{func}")
        };
        assert_eq!(func.blocks[preheader].terminator.edges().len(), 1);
        for (block, index) in loops.exits(this, func) {
            let exit = func.blocks[block].terminator.edges()[index].target;
            assert!(cfg.predecessors(exit).iter().all(|&from| loops.contains(this, from)));
        }
    }
}

fn forms_round_trip(case: &mut Case) {
    assert_eq!(binary::decode(&binary::encode(&case.module)).as_ref(), Ok(&case.module));
    let printed = format!("{:#}", case.module.extract(0));
    assert_eq!(format!("{:#}", text::parse(&printed).unwrap().extract(0)).len(), printed.len());
    let arguments = case.arguments();
    assert_eq!(run_module(&text::parse(&printed).unwrap(), &arguments), run_module(&case.module, &arguments));
}

/// Swaps parts of instructions and edges about, as a forged binary might.
fn damage_never_panics(case: &mut Case) {
    let Case { random, module } = case;
    for _ in 0..8 {
        let mut module = module.clone();
        let id = random.pick(&module.functions.keys().collect::<Vec<_>>());
        let func = &mut module.functions[id];
        let (values, blocks): (Vec<_>, Vec<_>) = (func.values.keys().collect(), func.blocks.keys().collect());
        let (other, victim, block) = (random.pick(&values), random.pick(&values), random.pick(&blocks));
        match random.below(6) {
            0 => func.values[victim].op = func.values[other].op,
            1 => func.values[victim].ty = func.values[other].ty,
            2 => func.values[victim].args.iter_mut().take(1).for_each(|arg| *arg = other),
            3 => func.blocks[block].insts.insert(0, other),
            4 => func.blocks[block].terminator = func.blocks[random.pick(&blocks)].terminator.clone(),
            _ => func.blocks[block]
                .terminator
                .edges_mut()
                .iter_mut()
                .for_each(|e| e.target = random.pick(&blocks)),
        }
        if verify::module(&module).is_ok() && module.check_complete().is_ok() {
            let linked = ferrocl_ir::link([&module]).unwrap();
            let program =
                prepare(&linked, 0, &Specialisation::default(), random.pick(&[Effort::Quick, Effort::Full]));
            assert_eq!(verify::program(&program.unwrap()), Ok(()));
        }
    }
}
