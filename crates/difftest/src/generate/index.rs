//! Index arithmetic that knows the range of its result, so that any pattern can be kept in bounds.

use std::fmt;

use ferrocl_client::case::Scalar;

use super::Generator;

/// A primary or cast expression of an integer type no narrower than `int`, whose value is in `low..=high`.
#[derive(Clone)]
pub struct Index {
    text: String,
    of: Scalar,
    pub low: i128,
    pub high: i128,
}

impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn limits(of: Scalar) -> (i128, i128) {
    let count = 1 << of.bits();
    if of.is_signed_integer() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
}

impl Index {
    /// An `int` in `0..limit`.
    pub fn below(text: impl Into<String>, limit: usize) -> Index {
        Index { text: text.into(), of: Scalar::Int, low: 0, high: limit as i128 - 1 }
    }

    /// An `int` that has this value when the kernel runs.
    pub fn known(text: impl Into<String>, value: i128) -> Index {
        Index { text: text.into(), of: Scalar::Int, low: value, high: value }
    }

    pub fn constant(value: impl TryInto<i32>) -> Index {
        let value = value.try_into().unwrap_or(i32::MAX);
        Index::known(if value < 0 { format!("({value})") } else { value.to_string() }, value.into())
    }

    /// The same expression, where it is known to lie in `0..limit`.
    pub fn assuming_below(&self, limit: &Index) -> Index {
        let high = self.high.clamp(0, limit.high - 1);
        Index { low: self.low.clamp(0, high), high, ..self.clone() }
    }

    /// Takes `low..=high` as it would be if the type were unbounded.
    fn wrapped(text: String, of: Scalar, low: i128, high: i128) -> Index {
        let (least, most) = limits(of);
        let (low, high) = if least <= low && high <= most { (low, high) } else { (least, most) };
        Index { text, of, low, high }
    }

    pub fn cast(&self, to: Scalar) -> Index {
        if to == self.of {
            return self.clone();
        }
        let cast = Index::wrapped(format!("({}){self}", to.name()), to, self.low, self.high);
        if to.size() < 4 { cast.cast(Scalar::Int) } else { cast }
    }

    /// `self OPERATOR other`, in the type of `self`, or the unsigned one if that could overflow. For all
    /// but `+`, `-` and `*`, `other` is positive; for `^`, `|` and the shifts, it is small too.
    pub fn apply(&self, operator: &str, other: &Index) -> Index {
        let other =
            if other.low == other.high && other.low >= 0 { other.clone() } else { other.cast(self.of) };
        let corners = |apply: fn(i128, i128) -> i128| {
            let all = [self.low, self.high].map(|a| [other.low, other.high].map(|b| apply(a, b)));
            all.as_flattened()
                .iter()
                .fold((i128::MAX, i128::MIN), |(low, high), &x| (low.min(x), high.max(x)))
        };
        let (low, high) = match operator {
            "+" => corners(|a, b| a + b),
            "-" => corners(|a, b| a - b),
            "*" => corners(i128::saturating_mul),
            "/" => corners(|a, b| a / b),
            ">>" => corners(|a, b| a >> b),
            "%" => (self.low.clamp(1 - other.high, 0), self.high.clamp(0, other.high - 1)),
            "&" => (0, if self.low < 0 { other.high } else { self.high.min(other.high) }),
            _ => {
                let changed = (other.high as u128 + 1).next_power_of_two() as i128 - 1;
                (self.low & !changed, self.high | changed)
            }
        };
        let (least, most) = limits(self.of);
        if self.of.is_signed_integer() && (low < least || high > most) {
            let unsigned = if self.of == Scalar::Int { Scalar::Uint } else { Scalar::Ulong };
            return self.cast(unsigned).apply(operator, &other);
        }
        Index::wrapped(format!("({self} {operator} {other})"), self.of, low, high)
    }

    pub fn plus(&self, amount: i128) -> Index {
        match amount {
            0 => self.clone(),
            ..0 => self.apply("-", &Index::constant(-amount)),
            1.. => self.apply("+", &Index::constant(amount)),
        }
    }

    pub fn times(&self, factor: usize) -> Index {
        if factor == 1 { self.clone() } else { self.apply("*", &Index::constant(factor)) }
    }

    /// The place of column `self` in `row`.
    pub fn in_row(&self, row: &Index, pitch: &Index) -> Index {
        row.apply("*", pitch).apply("+", self)
    }
}

impl Generator {
    /// Declares a variable that holds `index`.
    pub(super) fn bind(&mut self, index: Index) -> Index {
        if index.text.chars().all(char::is_alphanumeric) {
            return index;
        }
        let name = self.name("j");
        self.line(format!("{} {name} = {index};", index.of.name()));
        Index { text: name, ..index }
    }

    /// The work-item's place in the range along an axis, which need not exist.
    pub(super) fn coordinate(&self, axis: usize) -> Index {
        match self.range.global.get(axis) {
            Some(&size) if self.scope.is_inside => {
                Index::below(self.range.position(axis), size).assuming_below(&self.side(axis))
            }
            Some(&size) => Index::below(self.range.position(axis), size),
            None => Index::constant(0),
        }
    }

    /// The argument that gives the data's size along an axis, which the range may exceed.
    pub(super) fn side(&self, axis: usize) -> Index {
        Index::known(["width", "height", "depth"][axis], self.sides[axis] as i128)
    }

    /// A positive number that is the same for all work-items.
    pub(super) fn step(&mut self) -> Index {
        match self.random.below(10) {
            0 | 1 => self.side(0),
            2 => self.side(1),
            3..7 => Index::constant(1 << self.random.below(7)),
            _ => Index::constant(self.random.pick(&[2, 3, 3, 5, 6, 7, 12, 17, 31, 100])),
        }
    }

    fn root(&mut self) -> Index {
        let axis = self.random.below(self.range.global.len());
        let root = match (self.random.below(12), self.range.local.clone()) {
            (0..3, _) if !self.scope.counters.is_empty() => self.random.pick(&self.scope.counters),
            (3, Some(local)) => Index::below(format!("(int)get_local_id({axis})"), local[axis]),
            (4, Some(_)) => Index::below("LID", self.range.group_size()),
            (5, Some(local)) if self.random.percent(50) => {
                Index::below(format!("(int)get_group_id({axis})"), self.range.global[axis] / local[axis])
            }
            (6, _) if self.random.percent(40) => Index::below("(int)bytes[GID]", 256),
            (7, _) => Index::below("GID", self.range.items()),
            (8, _) => self.coordinate(axis),
            _ => self.coordinate(0),
        };
        use Scalar::{Int, Long, Uint, Ulong};
        root.cast(self.random.pick(&[Int, Int, Int, Int, Uint, Uint, Ulong, Long]))
    }

    /// Any of the patterns by which kernels find their data. It may lie anywhere.
    pub(super) fn pattern(&mut self, depth: usize) -> Index {
        if depth == 0 {
            return self.root();
        }
        let (inner, step) = (self.pattern(depth - 1), self.step());
        match self.random.below(23) {
            0..3 => inner.plus(self.random.below(9) as i128 - 4),
            3 => inner.apply(self.random.pick(&["+", "-"]), &step),
            4..7 => inner.times(self.random.pick(&[2, 2, 3, 3, 4, 5, 6, 8, 16])),
            7 => step.cast(inner.of).apply("-", &inner),
            8 | 9 => inner.apply(self.random.pick(&["/", "%"]), &step),
            10 => inner.apply(">>", &Index::constant(1 + self.random.below(4))),
            11 => inner.apply(self.random.pick(&["&", "^", "^", "|"]), &step.plus(-(step.low & 1 ^ 1))),
            12 => inner.apply("^", &step),
            13 => {
                // The wrap is to fall inside the range.
                let (to, near) = self.random.pick(&[
                    (Scalar::Uchar, 240),
                    (Scalar::Char, 110),
                    (Scalar::Short, 32750),
                    (Scalar::Ushort, -20),
                    (Scalar::Uint, -20),
                    (Scalar::Int, i32::MAX - 20),
                    (Scalar::Long, 0),
                ]);
                inner.plus(near.into()).cast(to)
            }
            14 => {
                let inner = self.bind(inner);
                inner.apply("%", &step).in_row(&inner.apply("/", &step), &self.step())
            }
            15 | 16 => inner.in_row(&self.root(), &step),
            17 => inner.apply(self.random.pick(&["+", "-"]), &self.root()),
            18 | 19 => {
                let inner = self.bind(inner);
                let other = inner.apply(self.random.pick(&["+", "-"]), &step).cast(inner.of);
                let (low, high) = (inner.low.min(other.low), inner.high.max(other.high));
                Index { text: format!("(bytes[GID] & 4 ? {inner} : {other})"), low, high, ..inner }
            }
            20 => {
                let (low, high) = (inner.low.min(step.low), inner.high.min(step.high));
                Index { text: format!("min({inner}, {})", step.cast(inner.of)), low, high, ..inner }
            }
            _ => {
                let shifted = inner.plus(self.random.below(7) as i128 - 3);
                self.confine(shifted, &step)
            }
        }
    }

    /// Brings `index` into `0..limit` as a kernel would at a border: by clamping, mirroring or wrapping.
    pub(super) fn confine(&mut self, index: Index, limit: &Index) -> Index {
        let (i, size) = (self.bind(index), limit.high);
        let of = i.of.name();
        let [zero, last, limit] =
            [Index::constant(0), limit.plus(-1), limit.clone()].map(|bound| bound.cast(i.of));
        let is_near = -size < i.low && i.high < 2 * size - 1;
        let text = match self.random.below(10) {
            0 if is_near && i.of.is_signed_integer() => {
                format!("({last} - ({of})abs({last} - ({of})abs({i})))")
            }
            1 if is_near => format!("({i} < {zero} ? -{i} : {i} > {last} ? 2 * {last} - {i} : {i})"),
            2 if is_near => format!("({i} < {zero} ? ~{i} : {i} >= {limit} ? 2 * {limit} - 1 - {i} : {i})"),
            3 if is_near => format!("({i} < {zero} ? {i} + {limit} : {i} >= {limit} ? {i} - {limit} : {i})"),
            4 if is_near => format!("(({i} + {limit}) % {limit})"),
            0 | 5 => format!("(({i} % {limit} + {limit}) % {limit})"),
            6 => format!("({i} & {last})"),
            1 | 7 => format!("min(max({i}, {zero}), {last})"),
            2 | 8 => format!("({i} < {zero} ? {zero} : {i} > {last} ? {last} : {i})"),
            _ => format!("clamp({i}, {zero}, {last})"),
        };
        Index { text, of: i.of, low: 0, high: size - 1 }
    }

    /// Rearranges places, so that work-items with different ones still have different ones.
    pub(super) fn permute(&mut self, own: Index) -> Index {
        let (count, step) = (Index::constant(own.high + 1), Index::constant(1 << self.random.below(6)));
        match self.random.below(12) {
            0 => Index::constant(own.high).apply("-", &own),
            1 => own.apply("^", &self.step()),
            2 => own.apply("+", &self.step()).apply("%", &count),
            3 => own.apply("%", &step).in_row(&own.apply("/", &step), &step.times(2)),
            4 => {
                let ways = Index::constant(2 + self.random.below(3));
                own.apply("/", &ways).in_row(&own.apply("%", &ways), &count)
            }
            _ => own,
        }
    }
}

#[cfg(test)]
mod tests {
    use ferrocl_client::case::Scalar;

    use super::Index;

    #[test]
    fn a_range_follows_the_arithmetic_of_its_type() {
        let range = |index: Index| (index.low, index.high);
        let x = Index::below("x", 10);
        assert_eq!(range(x.plus(-3).times(2)), (-6, 12));
        assert_eq!(range(x.plus(-3).apply("%", &Index::constant(3))), (-2, 2));
        assert_eq!(range(x.cast(Scalar::Uint).plus(-3)), (0, u32::MAX.into()));
        assert_eq!(range(x.plus(250).cast(Scalar::Uchar)), (0, 255));
        assert_eq!(x.plus(i32::MAX.into()).to_string(), "((uint)x + 2147483647)");
    }
}
