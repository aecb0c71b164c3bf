//! Quantities as exact decimals: found in text by `scan`, given their meaning here, and written in standard form.

mod amount;
mod number;
mod scan;
mod thread;
mod units;

use amount::{Amount, Em};
pub use number::{Figure, Marks};
use rust_decimal::Decimal;
use scan::MOST_DIMENSIONS;
pub use scan::{BARE, Found, Scanner, Written};
pub use thread::Thread;
pub use units::{Kind, Unit};

/// The least and the most, in a kind's base unit.
pub type Bounds = (Decimal, Decimal);

/// What an attribute takes.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub kind: Kind,
    pub range: Option<Bounds>,
    /// Settles an M that `range` leaves open.
    pub usual: Option<Bounds>,
    /// The unit of a number that has none. Without it, such a number is not taken.
    pub bare: Option<&'static Unit>,
}

/// How plainly a text says which kind a number is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Plainness {
    Bare,
    Implied,
    Explicit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    MilliOrMega,
    MilliOrMicro,
    Mark,
    MixedNumber,
    NoUnit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    One,
    PlusMinus,
    Range,
    Dimensions(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    /// In the kind's base unit.
    numbers: [Decimal; MOST_DIMENSIONS],
    shape: Shape,
    /// As it was written.
    pub unit: &'static Unit,
    pub qualifier: &'static str,
    pub doubt: Option<Doubt>,
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        (self.unit.kind, self.shape, self.numbers) == (other.unit.kind, other.shape, other.numbers)
    }
}

impl Wanted {
    pub fn any(kind: Kind) -> Self {
        Self { kind, range: None, usual: None, bare: None }
    }

    #[inline]
    pub fn plainness(&self, written: &Written) -> Option<Plainness> {
        let Some(suffix) = written.until.as_ref().unwrap_or(&written.amount).suffix else {
            return self.bare.map(|_| Plainness::Bare);
        };
        let meaning = (suffix.kinds & self.kind.bit() != 0).then(|| suffix.meaning(self.kind))??;
        Some(if meaning.is_implied { Plainness::Implied } else { Plainness::Explicit })
    }

    #[inline(always)]
    pub fn take(&self, written: &Written) -> Option<Quantity> {
        let mut quantity = self.take_one(&written.amount)?;
        if let Some(until) = &written.until {
            let (from, until) = (quantity.numbers[0], self.take_one(until)?);
            let numbers = [from.min(until.numbers[0]), from.max(until.numbers[0]), Decimal::ZERO];
            quantity = Quantity { numbers, shape: Shape::Range, doubt: until.doubt.or(quantity.doubt), ..until };
        } else if written.is_plus_minus
            && !matches!(self.kind, Kind::Percent | Kind::Ppm | Kind::TemperatureCoefficient)
        {
            // For those three it goes without saying.
            quantity.shape = Shape::PlusMinus;
        }
        Some(quantity)
    }

    /// `14,318 MHz` has a decimal comma after all, if only that is plausible.
    #[inline]
    fn take_one(&self, amount: &Amount) -> Option<Quantity> {
        self.take_as_read(amount).or_else(|| {
            let was_grouped = amount.doubt == Some(Doubt::Mark)
                && amount.number.scale() == 0
                && amount.number >= Decimal::ONE_THOUSAND;
            was_grouped
                .then(|| self.take_as_read(&Amount { number: amount.number / Decimal::ONE_THOUSAND, ..*amount }))?
        })
    }

    fn take_as_read(&self, amount: &Amount) -> Option<Quantity> {
        let may_be_negative = matches!(
            self.kind,
            Kind::Temperature
                | Kind::Voltage
                | Kind::Current
                | Kind::Percent
                | Kind::Ppm
                | Kind::Pressure
                | Kind::TemperatureCoefficient
        );
        let number = if may_be_negative { amount.number } else { amount.number.abs() };
        let is_within = |bounds: Option<Bounds>, base: Decimal| {
            bounds.is_none_or(|(least, most)| {
                // A range of ratings holds those of a P-channel part too.
                let is_rating = matches!(self.kind, Kind::Voltage | Kind::Current) && least.is_sign_positive();
                (least..=most).contains(&if is_rating { base.abs() } else { base })
            })
        };
        let plausible =
            |unit: &'static Unit| Some((unit.to_base(number).filter(|base| is_within(self.range, *base))?, unit));
        let mut doubt = amount.doubt;
        let meaning = amount.suffix.map(|suffix| suffix.meaning(self.kind).ok_or(())).transpose().ok()?;
        let (base, unit) = match meaning.map(|meaning| (&meaning.unit, meaning.mega.as_ref(), amount.em)) {
            None => {
                doubt = Some(Doubt::NoUnit).filter(|_| !matches!(self.kind, Kind::Count | Kind::Pins));
                plausible(self.bare?)?
            }
            // Older catalogues write MF for microfarads.
            Some((unit, None, Em::Either | Em::MegaIfPlausible)) if unit.symbol == "mF" => {
                let micro = unit
                    .to_base(number)
                    .map(|base| base / Decimal::ONE_THOUSAND)
                    .filter(|base| is_within(self.range, *base));
                doubt = plausible(unit).and(micro).map(|_| Doubt::MilliOrMicro).or(doubt);
                plausible(unit).or(micro.map(|base| (base, unit)))?
            }
            Some((unit, None, _) | (unit, _, Em::Milli) | (_, Some(unit), Em::Mega)) => plausible(unit)?,
            Some((milli, Some(mega), Em::MegaIfPlausible)) if matches!(self.kind, Kind::Power | Kind::Voltage) => {
                plausible(mega).or_else(|| plausible(milli))?
            }
            Some((milli, Some(mega), em)) => match (plausible(milli), plausible(mega)) {
                (Some(milli), Some(mega)) if !number.is_zero() => {
                    doubt = Some(Doubt::MilliOrMega);
                    let is_mega = match (is_within(self.usual, milli.0), is_within(self.usual, mega.0)) {
                        (is_milli, is_mega) if is_milli != is_mega && em != Em::RatherMega => is_mega,
                        _ => self.kind == Kind::Resistance,
                    };
                    if is_mega { mega } else { milli }
                }
                (milli, mega) => milli.or(mega)?,
            },
        };
        let qualifier = meaning.map_or("", |meaning| meaning.qualifier);
        Some(Quantity { numbers: [base, Decimal::ZERO, Decimal::ZERO], shape: Shape::One, unit, qualifier, doubt })
    }
}

impl Quantity {
    /// The quantity that is all of `text`, as a lens's author writes it: with a point, and where case counts.
    pub fn parse(text: &str, wanted: &Wanted) -> Option<Self> {
        let (text, marks, mut found) = (text.trim(), Marks { given: Some('.'), leans_to_comma: false }, Vec::new());
        Scanner { text, marks, is_capitals: false, finds_threads: false, term_end: &|_| None }.scan(0, &mut found)?;
        found.last().filter(|(span, _)| span.end == text.len())?;
        let mut sides =
            found.iter().map(|(_, side)| if let Found::Measure(side) = side { wanted.take(side) } else { None });
        let first = sides.next()??;
        sides.try_fold(first, |all, side| Some(all.times(side?)))
    }

    /// With one more dimension.
    pub fn times(mut self, side: Self) -> Self {
        let count = self.numbers().len();
        self.numbers[count] = side.numbers[0];
        Self { shape: Shape::Dimensions(count as u8 + 1), doubt: self.doubt.or(side.doubt), ..self }
    }

    fn numbers(&self) -> &[Decimal] {
        match self.shape {
            Shape::One | Shape::PlusMinus => &self.numbers[..1],
            Shape::Range => &self.numbers[..2],
            Shape::Dimensions(count) => &self.numbers[..count.into()],
        }
    }

    pub fn is_plain(&self) -> bool {
        self.shape == Shape::One
    }

    /// In the base unit, unless it is a range or has dimensions.
    pub fn single(&self) -> Option<Decimal> {
        (self.numbers().len() == 1).then_some(self.numbers[0])
    }

    /// In `unit`; or else with the prefix that suits it, or as it was written.
    pub fn write(&self, unit: Option<&Unit>, mark: char, out: &mut String) {
        let kind = self.unit.kind;
        let ladder = if unit.is_none() { kind.ladder() } else { &[] };
        let is_bare = kind == Kind::Count;
        let unit = unit.unwrap_or_else(|| if ladder.is_empty() && !is_bare { self.unit } else { kind.base() });
        let figure = |base: &Decimal| Figure::new(unit.express(*base));
        let numbers = self.numbers();
        let last = figure(&numbers[numbers.len() - 1]);
        let magnitude = last.magnitude() + if kind == Kind::Capacitance && last.magnitude() == -1 { 1 } else { 0 };
        let rung = ladder.iter().find(|(exponent, _)| *exponent <= magnitude).or(ladder.last());
        let (exponent, prefix) = rung.copied().unwrap_or_default();
        for (place, base) in numbers.iter().enumerate() {
            match (self.shape, place) {
                (Shape::PlusMinus, _) => out.push('±'),
                (_, 0) => {}
                (Shape::Range, _) => out.push(if numbers[0].is_sign_negative() { '…' } else { '–' }),
                _ => out.push_str(" × "),
            }
            let mut figure = if place + 1 == numbers.len() { last } else { figure(base) };
            figure.exponent -= exponent;
            figure.write(mark, out);
        }
        let is_tight = unit.symbol.is_empty() || matches!(kind, Kind::Percent | Kind::Pins);
        if !is_tight {
            out.push(' ');
        }
        // For so few characters, this beats a copy.
        prefix.chars().chain(unit.symbol.chars()).for_each(|character| out.push(character));
    }
}

impl Written {
    /// What it means by itself, if it names its unit.
    pub fn on_its_own(&self) -> Option<Quantity> {
        Wanted::any(self.amount.suffix?.explicit()?.unit.kind).take(self)
    }

    pub fn has_suffix(&self) -> bool {
        self.amount.suffix.is_some()
    }

    pub fn names_its_unit(&self) -> bool {
        self.amount.suffix.is_some_and(|suffix| suffix.explicit().is_some())
    }
}
