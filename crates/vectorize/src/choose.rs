//! Proposes plans for a kernel, the most promising first. The engine starts with the first, and times
//! the others on kernels that run long enough to repay it.

use ferrocl_abi::{GangLayout, MAX_LANES};
use ferrocl_ir::Program;
use serde::{Deserialize, Serialize};

use crate::profile::{Demands, Profile};
use crate::{Outline, Plan, Traversal};

/// A gang's private memory is indexed with 32 bits, and is of little use if it is far beyond the caches.
const MAX_GANG_PRIVATE_SIZE: u64 = 16 << 20;
/// In instructions.
const HUGE: usize = 40_000;
/// An access in vector code has a check and a slow path, which cost LLVM as much as so many instructions.
const ACCESS_SIZE: usize = 10;
const NARROWEST: u32 = 4;
/// Of scalar code side by side.
const ROWS: u32 = 4;

/// What is known about the launches that the code will run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setting {
    /// May be unknown only if the kernel cannot tell what it is.
    pub local_size: Option<[u64; 3]>,
    pub enqueued_local_size: Option<[u64; 3]>,
    pub global_size: Option<[u64; 3]>,
    pub id_limits: [Option<u32>; 3],
    pub has_offset: bool,
    /// At least how many work-items there are for each thread, up to the size of the largest gang.
    pub items_per_thread: u32,
    /// Whether the code may be given part of a group. The kernel must not need whole ones.
    pub cuts_groups: bool,
    /// Whether a launch is waiting, so that a quick compile counts for more than the last bit of speed.
    pub is_urgent: bool,
}

/// The vector unit.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    /// Of 32 bits, in one register.
    pub lanes: u32,
    pub registers: u32,
    /// The cycles that an integer addition or a logical operation takes, scaled by how many more of them
    /// than of float operations can start at once.
    pub simple_latency: u32,
}

impl Machine {
    /// Eight registers a value keep every pipeline busy, but a row of bytes should also fill a cache line.
    fn widest_gang(self) -> u32 {
        (8 * self.lanes).max(64)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Proposal {
    pub plan: Plan,
    /// Whether much of the work is in accesses that go lane by lane.
    pub scatters: bool,
    /// Whether much of it is on elements too narrow to fill a register at the usual number of lanes.
    pub is_narrow: bool,
    /// Whether most of it is on 64-bit values.
    pub is_wide: bool,
    /// Whether there is so little of it that memory is likely to set the pace.
    pub is_light: bool,
    /// Whether a work-item may wait in a loop for another, and whether that forces scalar code.
    pub may_wait: bool,
    pub may_spin: bool,
    /// Whether more than each group's first work-item makes atomic updates outside local memory.
    pub has_busy_atomics: bool,
}

/// Never empty.
pub fn propose(program: &Program, setting: &Setting, machine: Machine) -> Vec<Proposal> {
    let kernel = &program.functions[program.entry()];
    let (outline, demands) = (Outline::new(kernel), Demands::new(program, setting.local_size));
    let chooser = Chooser { setting, machine, demands };
    let mut directions: Vec<(u8, u8, Profile)> = [(0, 1), (1, 0), (2, 0)]
        .into_iter()
        .filter(|&(along, _)| {
            chooser.room(along) >= NARROWEST || along == 0 && chooser.keeps_first_dimension()
        })
        .map(|(along, across)| (along, across, Profile::new(kernel, &outline, along, across, machine)))
        .collect();
    directions.sort_by(|a, b| chooser.cost(a.0, &a.2).total_cmp(&chooser.cost(b.0, &b.2)));
    let (along, across, profile) = &directions[0];
    let proposal = |(traversal, gang)| Proposal {
        plan: chooser.plan(traversal, gang),
        scatters: profile.scatters(),
        is_narrow: 8.0 * profile.narrow > profile.work,
        is_wide: profile.is_wide(),
        is_light: profile.work < 100.0,
        may_wait: demands.may_wait,
        may_spin: demands.may_spin,
        has_busy_atomics: demands.has_busy_atomics,
    };

    if let (true, Some(size)) = (demands.sub_groups, setting.local_size) {
        return vec![proposal((
            Traversal::Groups(size),
            GangLayout::Linear { lanes: program.sub_group_size },
        ))];
    }
    let scalar = chooser.layout(*along, *across, 1, 1);
    // A few long work-items are better spread over the cores than over the lanes of one.
    let spread =
        if profile.has_loop && !demands.whole_groups { setting.items_per_thread } else { MAX_LANES as u32 };
    let most_lanes = (MAX_GANG_PRIVATE_SIZE / program.private_size.max(1)).min(spread.into()) as u32;
    let most_lanes = most_lanes.min(if demands.contends { 2 * machine.lanes } else { machine.widest_gang() });
    if demands.may_spin || most_lanes < machine.lanes {
        return vec![proposal(scalar)];
    }

    // Vector code takes LLVM several times as long, which for a huge kernel is minutes.
    if demands.size + ACCESS_SIZE * demands.accesses > HUGE {
        let vector = chooser.layout(*along, *across, machine.lanes, 1);
        return [scalar, vector].into_iter().skip(usize::from(!setting.is_urgent)).map(proposal).collect();
    }

    let layouts = chooser.ranked_layouts(program, &directions, 1 << most_lanes.ilog2());
    let is_new = |index: &usize| !layouts[..*index].contains(&layouts[*index]);
    (0..layouts.len()).filter(is_new).map(|index| proposal(layouts[index])).collect()
}

struct Chooser<'a> {
    setting: &'a Setting,
    machine: Machine,
    demands: Demands,
}

impl Chooser<'_> {
    /// For a kernel that can have up to `most_lanes`. A layout may be there twice.
    fn ranked_layouts(
        &self,
        program: &Program,
        directions: &[(u8, u8, Profile)],
        most_lanes: u32,
    ) -> Vec<(Traversal, GangLayout)> {
        let (along, across, profile) = &directions[0];
        let (scalar, scatters) = (self.layout(*along, *across, 1, 1), profile.scatters());
        let lanes = self.lanes(profile).min(most_lanes);
        let fewest_lanes = if profile.is_wide() || profile.has_packs() {
            self.machine.lanes / 2
        } else {
            self.machine.lanes
        }
        .max(NARROWEST);
        let layout =
            |lanes: u32, rows| self.layout(*along, *across, lanes.clamp(fewest_lanes, most_lanes), rows);
        // Rows that share their loads need registers only for their sums.
        let shares_rows = 8.0 * profile.shared_by_rows > profile.work;
        let mut layouts = if shares_rows && lanes >= 4 * self.machine.lanes {
            vec![layout(8 * self.machine.lanes, 4), layout(8 * self.machine.lanes, 2)]
        } else if shares_rows && profile.has_packs() && lanes > self.machine.lanes {
            vec![layout(lanes, 2), layout(lanes, 1)]
        } else {
            vec![layout(lanes, 1)]
        };
        // Scalar code is soon compiled. It often wins where lanes part ways and gather, and sometimes where
        // the kernel's own vector types already fill registers.
        let gathers_in_loop = profile.has_loop && 10.0 * profile.scattered_far > profile.work;
        let mostly_moves_records = 2.5 * profile.to_records > profile.work && !self.demands.whole_groups;
        if mostly_moves_records || gathers_in_loop && profile.has_divergent_loop && !self.setting.is_urgent {
            layouts.insert(0, scalar);
        } else if gathers_in_loop
            || scatters && profile.has_divergent_loop
            || self.demands.contends
            || 3.0 * profile.to_records > profile.work
        {
            layouts.push(scalar);
        }
        if 4.0 * profile.to_records > profile.work && profile.has_loop && !profile.has_divergent_loop {
            let place = layouts.iter().position(|&layout| layout == scalar).map_or(1, |at| at + 1);
            layouts.splice(place..place, self.side_by_side(program));
        }
        if 2.0 * profile.to_columns > profile.scattered && self.room(*across) >= NARROWEST {
            // Where memory runs along both dimensions, a square is moved in pieces and uses whole lines of each.
            let place = usize::from(self.setting.is_urgent || !scatters);
            let squares =
                [2 * NARROWEST, NARROWEST].map(|rows| layout((rows * self.machine.lanes).max(64), rows));
            layouts.splice(place..place, squares);
        }
        // The widest gangs take long to compile, and pay only in a loop that has few values.
        let has_few_values = profile.has_loop && self.machine.registers as f32 >= 4.0 * profile.pressure;
        let widest = lanes.max(self.machine.lanes << (2 + u32::from(has_few_values)));
        layouts.extend(
            [2 * lanes, lanes / 2, lanes, lanes / 4, 4 * lanes].map(|lanes| layout(lanes.min(widest), 1)),
        );
        if scatters || profile.pressure > self.machine.registers as f32 || program.functions.len() > 1 {
            layouts.push(scalar);
        }
        if let Some((along, across, other)) = directions.get(1)
            && other.scattered <= 2.0 * profile.scattered
            && scatters
        {
            layouts.push(self.layout(*along, *across, lanes, 1));
        }
        layouts
    }

    /// The group size, if gangs must stay within groups.
    fn confining_group(&self) -> Option<[u64; 3]> {
        self.setting.local_size.filter(|_| self.demands.whole_groups)
    }

    /// Whether to weigh dimension 0 even if it is short. With one work-item along it nothing seems to vary, so
    /// it would look cheapest, though the code is scalar.
    fn keeps_first_dimension(&self) -> bool {
        self.room(0) > 1 || self.confining_group().is_some() || self.room(1).max(self.room(2)) < NARROWEST
    }

    /// The most work-items that a gang can have along a dimension.
    fn room(&self, dim: u8) -> u32 {
        let sizes = self.confining_group().or(self.setting.global_size).map(|size| size[usize::from(dim)]);
        let limit = self.setting.id_limits[usize::from(dim)].map(u64::from);
        sizes.into_iter().chain(limit).fold(MAX_LANES as u64, u64::min) as u32
    }

    fn cost(&self, along: u8, profile: &Profile) -> f32 {
        // A group can be run by linear ids, which leaves no lane idle.
        let is_linear = along == 0 && self.confining_group().is_some();
        let idle =
            if is_linear { 1.0 } else { (self.machine.lanes as f32 / self.room(along) as f32).max(1.0) };
        // Records that lie side by side use whole cache lines, which a walk down a column does not.
        let scattered = profile.scattered - 0.5 * profile.to_records;
        // Other things being equal, dimension 0 is the one that programs lay out in memory.
        (1.0 + 0.1 * profile.work + scattered) * idle * (1.0 + 0.2 * f32::from(along))
    }

    /// More registers a value hide latency and spread the cost of checks, until they spill.
    fn lanes(&self, profile: &Profile) -> u32 {
        let registers = self.machine.registers as f32 / profile.pressure.max(1.0);
        // A core starts about three vector instructions a cycle, if that many are ready.
        let to_hide_latency = 3.0 * profile.latency / profile.work.max(1.0);
        if profile.is_wide() && registers < 0.7 && to_hide_latency < 1.2 {
            return (self.machine.lanes / 2).max(NARROWEST);
        }
        let by_size = match self.demands.size {
            0..75 => 8,
            75..150 if self.setting.is_urgent => 2,
            _ if self.setting.is_urgent => 1,
            75..2500 => 8,
            2500..6000 => 2,
            _ => 1,
        };
        // Some spills cost less than the latency that they hide.
        let by_pressure = (1.4 * registers).max((1.4 * to_hide_latency).min(4.0 * registers)) as u32;
        // A pack's loads go straight into its arithmetic, which leaves nothing to hide a spill behind.
        let by_pressure =
            if profile.has_packs() && profile.has_loop { registers as u32 } else { by_pressure };
        let is_steady = profile.has_loop && !profile.has_divergent_loop;
        let by_pressure =
            if is_steady && to_hide_latency.min(registers) >= 7.0 { 8 } else { by_pressure.min(4) };
        let by_gathers = if 8.0 * profile.scattered > profile.work { 2 } else { 8 };
        self.machine.lanes << by_size.min(by_pressure).min(by_gathers).max(1).ilog2()
    }

    /// Scalar code for a few work-items at once, which hides the latency of the kernel's own vectors. They
    /// are the rows of a tile, whose one column lies along a dimension that the launch does not have.
    fn side_by_side(&self, program: &Program) -> Option<(Traversal, GangLayout)> {
        let applies = self.room(2) == 1 && self.room(0) >= ROWS && !self.demands.whole_groups;
        let gang = GangLayout::Tile { columns: 1, rows: ROWS, along: 2, across: 0 };
        (applies && program.private_size == 0 && program.functions.len() == 1)
            .then_some((Traversal::Items, gang))
    }

    /// The gang that comes nearest to `lanes` in `rows`.
    fn layout(&self, along: u8, across: u8, lanes: u32, rows: u32) -> (Traversal, GangLayout) {
        let tile = |columns, rows| GangLayout::Tile { columns, rows, along, across };
        let fit = |wanted: u32, dim: u8| wanted.min(self.room(dim).next_power_of_two());
        let rows = fit(rows, across).min(lanes / self.machine.lanes).max(1);
        let side = |size: [u64; 3], dim: u8| 1 << size[usize::from(dim)].trailing_zeros().min(16);
        // Within a group the group's id is uniform, and local ids need no division.
        // That repays a few idle lanes.
        let fills_registers = |size: &[u64; 3]| {
            self.demands.reads_group_ids
                && !self.setting.cuts_groups
                && (side(*size, along) >= self.machine.lanes.min(lanes)
                    || size[usize::from(along)] > u64::from(3 * self.machine.lanes))
        };
        let Some(size) = self.confining_group().or(self.setting.local_size.filter(fills_registers)) else {
            let columns = fit(lanes / rows, along);
            return (Traversal::Items, if columns < NARROWEST { tile(1, 1) } else { tile(columns, rows) });
        };

        let (length, total) = (size[usize::from(along)] as u32, size.iter().product::<u64>() as u32);
        let gang = if side(size, along) >= self.machine.lanes.min(8).min(lanes) {
            let rows = rows.min(side(size, across));
            let columns = (lanes / rows).min(side(size, along));
            tile(columns, (lanes / columns).min(side(size, across)))
        } else if length > NARROWEST || length == total && length >= NARROWEST - 1 {
            // Idle lanes at the end of each row cost far less than the gathers that linear ids would need.
            let columns = (length / 4).next_power_of_two().max(self.machine.lanes);
            let columns = columns.min(lanes).min(length.next_power_of_two());
            tile(columns, (lanes / columns).min(side(size, across)))
        } else if total >= NARROWEST {
            GangLayout::Linear { lanes: self.machine.lanes.min(total.next_power_of_two()) }
        } else {
            tile(1, 1)
        };
        (Traversal::Groups(size), gang)
    }

    fn plan(&self, traversal: Traversal, gang: GangLayout) -> Plan {
        let Setting { enqueued_local_size, global_size, id_limits, has_offset, is_urgent, .. } =
            *self.setting;
        let divides = |size: [u64; 3]| size.iter().zip(gang.extent()).all(|(size, side)| size % side == 0);
        Plan {
            traversal,
            gang,
            enqueued_local_size,
            id_limits,
            has_offset,
            whole_tiles: global_size.is_some_and(divides),
            batches_rounds: !is_urgent,
            room: self.machine.registers * self.machine.lanes / gang.lanes(),
        }
    }
}
