//! The kinds of quantity, their units, and every way in which a unit is written.

use std::sync::LazyLock;

use foldhash::HashMap;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Resistance,
    Capacitance,
    Inductance,
    Voltage,
    Current,
    Power,
    Frequency,
    Charge,
    Energy,
    Time,
    Length,
    Mass,
    Volume,
    Pressure,
    Temperature,
    Percent,
    Ppm,
    TemperatureCoefficient,
    LuminousIntensity,
    Count,
    Pins,
    Thread,
}

impl Kind {
    pub const fn bit(self) -> u32 {
        1 << self as u32
    }

    /// The unit that its values are kept in.
    pub fn base(self) -> &'static Unit {
        &UNITS.bases[self as usize]
    }

    pub(crate) fn not_a_unit(self, name: &str) -> String {
        let symbols = TABLE.iter().filter(|row| row.0 == self && !row.1.is_empty()).map(|row| row.1);
        let symbols: indexmap::IndexSet<&str> = symbols.collect();
        format!("`{name}` is not a unit of this quantity; there are {}", Vec::from_iter(symbols).join(", "))
    }

    /// The prefixes from which a value takes the one that suits it, the largest first. Without any, it keeps its own.
    pub fn ladder(self) -> &'static [(i32, &'static str)] {
        const ALL: [(i32, &str); 8] =
            [(12, "T"), (9, "G"), (6, "M"), (3, "k"), (0, ""), (-3, "m"), (-6, "µ"), (-9, "n")];
        match self {
            Self::Resistance => &ALL[..7],
            Self::Voltage | Self::Current | Self::Power => &ALL[2..],
            Self::Frequency => &ALL[1..5],
            Self::Inductance => &ALL[4..],
            // The trade writes 4700 µF, since mF has long stood for microfarads too.
            Self::Capacitance => &[(0, ""), (-6, "µ"), (-9, "n"), (-12, "p")],
            _ => &[],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    pub kind: Kind,
    pub symbol: String,
    scale: Scale,
}

/// From a unit to its kind's base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Scale {
    Power(i32),
    Times(Decimal),
    /// Less the first, and divided by the second.
    Degrees(Decimal, Decimal),
}

impl Unit {
    #[inline]
    pub fn to_base(&self, number: Decimal) -> Option<Decimal> {
        match self.scale {
            Scale::Power(exponent) => shift(number, exponent),
            Scale::Times(factor) => number.checked_mul(factor),
            Scale::Degrees(zero, size) => (number - zero).checked_div(size),
        }
    }

    #[inline]
    pub fn express(&self, base: Decimal) -> Decimal {
        let number = match self.scale {
            Scale::Power(exponent) => shift(base, -exponent),
            Scale::Times(factor) => base.checked_div(factor),
            Scale::Degrees(zero, size) => base.checked_mul(size).and_then(|scaled| scaled.checked_add(zero)),
        };
        number.unwrap_or(Decimal::MAX)
    }

    /// The unit of `kind` that a lens's author means by `name`, in which case counts.
    pub fn named(name: &str, kind: Kind) -> Option<&'static Self> {
        let (key, _) = Key::read(name, 0).filter(|(_, end)| *end == name.len()).or_else(|| Key::of_phrase(name))?;
        let meaning = key.suffix()?.meaning(kind)?;
        Some(meaning.mega.as_ref().filter(|_| name.starts_with('M')).unwrap_or(&meaning.unit))
    }
}

/// `number` times ten to the `exponent`.
#[inline]
fn shift(number: Decimal, exponent: i32) -> Option<Decimal> {
    match number.scale() as i32 - exponent {
        _ if exponent == 0 => Some(number),
        scale @ 0..=28 => Decimal::try_from_i128_with_scale(number.mantissa(), scale as u32).ok(),
        scale @ ..0 => {
            Decimal::try_from_i128_with_scale(number.mantissa().checked_mul(10_i128.pow(-scale as u32))?, 0).ok()
        }
        _ => number.checked_mul(Decimal::new(1, exponent.unsigned_abs())),
    }
}

/// What the letters after a number can mean: `F` is farads, or else degrees.
#[derive(Debug, Default)]
pub struct Suffix {
    pub meanings: Vec<Meaning>,
    /// A bit for the kind of each meaning.
    pub kinds: u32,
}

#[derive(Debug)]
pub struct Meaning {
    pub unit: Unit,
    /// Set if the suffix starts with an M that is milli in `unit`, but may be mega.
    pub mega: Option<Unit>,
    /// Whether the unit itself is left unsaid, as in `10K`.
    pub is_implied: bool,
    /// What follows the symbol and does not change the value, as in `VAC`.
    pub qualifier: &'static str,
}

impl Suffix {
    pub fn meaning(&self, kind: Kind) -> Option<&Meaning> {
        self.meanings.iter().find(|meaning| meaning.unit.kind == kind)
    }

    pub fn explicit(&self) -> Option<&Meaning> {
        self.meanings.iter().find(|meaning| !meaning.is_implied)
    }

    /// Of a fraction that has no unit.
    pub fn bare_inch() -> &'static Self {
        static INCH: LazyLock<Suffix> = LazyLock::new(|| Suffix::like(&[("in", true)]));
        &INCH
    }

    /// Of `4R7`, which on an inductor is microhenries.
    pub fn r_as_point() -> &'static Self {
        static OHMS: LazyLock<Suffix> = LazyLock::new(|| Suffix::like(&[("ohm", false), ("uh", true)]));
        &OHMS
    }

    /// With the unit of each spelling, which may be implied.
    fn like(spellings: &[(&str, bool)]) -> Self {
        let meaning = |(spelling, is_implied): &(&str, bool)| Meaning {
            unit: Self::of(spelling).meanings[0].unit.clone(),
            mega: None,
            is_implied: *is_implied,
            qualifier: "",
        };
        let meanings: Vec<Meaning> = spellings.iter().map(meaning).collect();
        Self { kinds: meanings.iter().map(|meaning| meaning.unit.kind.bit()).sum(), meanings }
    }

    pub fn of(spelling: &str) -> &'static Self {
        Key::of_phrase(spelling).and_then(|(key, _)| key.suffix()).expect("the spelling is in the table")
    }
}

/// A suffix in lower-case ASCII, of up to 16 letters.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Key {
    packed: u128,
    pub length: usize,
}

impl Key {
    /// The run of a unit's characters at `start`, and where it ends.
    #[inline(always)]
    pub fn read(text: &str, start: usize) -> Option<(Self, usize)> {
        let (bytes, mut key, mut end) = (text.as_bytes(), Self::default(), start);
        while let Some(&byte) = bytes.get(end) {
            if byte.is_ascii_alphabetic() {
                key.push(byte | 0x20)?;
                end += 1;
                continue;
            }
            let character = if byte.is_ascii() { byte as char } else { text[end..].chars().next()? };
            let (letters, stands_alone) = match character {
                'µ' | 'μ' | 'Μ' => ("u", false),
                'Ω' | '\u{2126}' | 'ω' => ("ohm", false),
                '°' | 'º' | '˚' => ("deg", false),
                '℃' => ("degc", false),
                '℉' => ("degf", false),
                '%' | '％' => ("%", true),
                '"' | '”' | '“' | '″' => ("\"", true),
                '\'' if key.length == 0 && bytes.get(end + 1) == Some(&b'\'') => {
                    end += 1;
                    ("\"", true)
                }
                '\'' | '’' | '′' => ("'", true),
                _ => break,
            };
            if stands_alone && key.length > 0 {
                break;
            }
            letters.bytes().try_for_each(|letter| key.push(letter))?;
            end += character.len_utf8();
            if stands_alone {
                break;
            }
        }
        (key.length > 0).then_some((key, end))
    }

    /// Of all the words in `phrase`.
    fn of_phrase(phrase: &str) -> Option<(Self, usize)> {
        let mut words = phrase.split([' ', '/']).map(|word| Self::read(word, 0).filter(|(_, end)| *end == word.len()));
        Some((words.try_fold(Self::default(), |key, word| key.joined(word?.0))?, phrase.len()))
    }

    fn push(&mut self, letter: u8) -> Option<()> {
        (self.packed, self.length) = (self.packed << 8 | u128::from(letter), self.length + 1);
        (self.length <= 16).then_some(())
    }

    pub fn joined(self, next: Self) -> Option<Self> {
        let length = self.length + next.length;
        (length <= 16).then(|| Self { packed: self.packed.unbounded_shl(8 * next.length as u32) | next.packed, length })
    }

    /// Without the `x` of `10mmx20mm`.
    pub fn without_x(self) -> Option<Self> {
        (self.packed as u8 == b'x').then(|| Self { packed: self.packed >> 8, length: self.length - 1 })
    }

    #[inline]
    pub fn suffix(self) -> Option<&'static Suffix> {
        UNITS.suffixes.get(&self.packed)
    }
}

/// Each prefix with its power of ten and its spellings. `M` alone is left to the entry for `m`.
const PREFIXES: [(char, i32, &str); 11] = [
    ('p', -12, "p pico"),
    ('n', -9, "n nano"),
    ('µ', -6, "u micro mikro"),
    ('m', -3, "m milli"),
    ('c', -2, "c centi"),
    ('d', -1, "d deci"),
    ('h', 2, "h hecto"),
    ('k', 3, "k kilo kil"),
    ('M', 6, "m meg mega"),
    ('G', 9, "g giga"),
    ('T', 12, "t tera"),
];

/// Each unit's symbol, its size in its kind's first unit, its prefixes, and its spellings. One that starts with `?`
/// is implied, and what follows a `+` is a qualifier.
const TABLE: &[(Kind, &str, &str, &str, &str)] = &[
    (Kind::Resistance, "Ω", "1", "µmkMGT", "ohm ohms ohmios"),
    (Kind::Resistance, "Ω", "1", "mk", "r"),
    (Kind::Resistance, "Ω", "1", "", "?e"),
    (Kind::Resistance, "Ω", "1", "mkMG", "?"),
    (Kind::Capacitance, "F", "1", "pnµm", "f farad farads"),
    (Kind::Capacitance, "µF", "0.000001", "", "mfd ufd"),
    (Kind::Capacitance, "pF", "0.000000000001", "", "pfd mmf mmfd"),
    (Kind::Capacitance, "F", "1", "pnµ", "?"),
    (Kind::Inductance, "H", "1", "nµm", "h hy henry henrys henries"),
    (Kind::Inductance, "H", "1", "nµ", "?"),
    (Kind::Voltage, "V", "1", "µmkM", "v volt volts v+AC v+DC volt+AC volt+DC volts+AC volts+DC v+RMS v+WM v+C"),
    (Kind::Current, "A", "1", "pnµmkM", "a amp amps ampere amperes a+DC a+AC a+RMS"),
    (Kind::Power, "W", "1", "µmkM", "w watt watts"),
    (Kind::Power, "hp", "745.69987158227022", "", "hp"),
    (Kind::Frequency, "Hz", "1", "kMG", "hz hertz"),
    (Kind::Frequency, "Hz", "1", "kM", "?"),
    (Kind::Charge, "Ah", "1", "m", "ah"),
    (Kind::Energy, "J", "1", "mk", "j joule joules"),
    (Kind::Energy, "Wh", "3600", "k", "wh"),
    (Kind::Time, "s", "1", "pnµm", "s sec secs second seconds"),
    (Kind::Time, "min", "60", "", "?min mins minute minutes"),
    (Kind::Time, "h", "3600", "", "?h hr hrs hour hours"),
    (Kind::Length, "m", "1", "nµmck", "m meter meters metre metres"),
    (Kind::Length, "in", "0.0254", "", "\" in inch inches zoll"),
    (Kind::Length, "ft", "0.3048", "", "' ft foot feet"),
    (Kind::Length, "yd", "0.9144", "", "yd yds yard yards"),
    (Kind::Length, "mil", "0.0000254", "", "mil mils thou"),
    (Kind::Mass, "g", "1", "µmk", "g gram grams gramm"),
    (Kind::Mass, "kg", "1000", "", "kgs kilo kilos"),
    (Kind::Mass, "t", "1000000", "", "?t tonne tonnes"),
    (Kind::Mass, "lb", "453.59237", "", "lb lbs pound pounds"),
    (Kind::Mass, "oz", "28.349523125", "", "oz ounce ounces"),
    (Kind::Volume, "L", "1", "µmcd", "l ltr liter liters litre litres"),
    (Kind::Volume, "mL", "0.001", "", "cc ccm"),
    (Kind::Volume, "gal", "3.785411784", "", "gal gals gallon gallons"),
    (Kind::Volume, "qt", "0.946352946", "", "qt quart quarts"),
    (Kind::Volume, "pt", "0.473176473", "", "?pt pint pints"),
    (Kind::Volume, "fl oz", "0.0295735295625", "", "floz ?oz"),
    (Kind::Pressure, "Pa", "1", "hkMG", "pa pascal"),
    (Kind::Pressure, "bar", "100000", "m", "bar bars"),
    (Kind::Pressure, "psi", "6894.7572931683613", "k", "psi psi+g"),
    (Kind::Pressure, "atm", "101325", "", "atm"),
    (Kind::Temperature, "°C", "1", "", "degc celsius degreec degreesc ?c"),
    (Kind::Temperature, "°F", "32/1.8", "", "degf fahrenheit degreef degreesf ?f"),
    (Kind::Temperature, "K", "273.15/1", "", "kelvin degk ?k"),
    (Kind::Percent, "%", "1", "", "% pct percent"),
    (Kind::Ppm, "ppm", "1", "", "ppm"),
    (Kind::TemperatureCoefficient, "ppm/°C", "1", "", "ppmdegc ppmc ppmk ?ppm"),
    (Kind::LuminousIntensity, "cd", "1", "m", "cd"),
    (Kind::Count, "", "1", "", "pk pkg pack ct count box bx bag reel ea each"),
    (Kind::Count, "pcs", "1", "", "pc pcs piece pieces stk"),
    (Kind::Count, "dozen", "12", "", "dozen doz dz"),
    (Kind::Pins, "P", "1", "", "p pos position positions pin pins way ckt circuit circuits contacts pole polig"),
    (Kind::Thread, "", "1", "", ""),
];

#[derive(Default)]
struct Units {
    suffixes: HashMap<u128, Suffix>,
    /// The table is in the order of [`Kind`].
    bases: Vec<Unit>,
}

static UNITS: LazyLock<Units> = LazyLock::new(|| {
    let mut units = Units::default();
    for &(kind, symbol, size, prefixes, spellings) in TABLE {
        let unit =
            |prefix: &str, exponent| Unit { kind, symbol: [prefix, symbol].concat(), scale: scale(size, exponent) };
        if units.bases.len() == kind as usize {
            units.bases.push(unit("", 0));
        }
        for spelling in spellings.split_whitespace() {
            let (is_implied, spelling) = spelling.strip_prefix('?').map_or((false, spelling), |rest| (true, rest));
            let (spelling, qualifier) = spelling.split_once('+').unwrap_or((spelling, ""));
            let mut add = |prefix: &str, unit: Unit| {
                units.add(&[prefix, spelling, qualifier].concat(), Meaning { unit, mega: None, is_implied, qualifier })
            };
            add("", unit("", 0));
            for (prefix, exponent, names) in PREFIXES.iter().filter(|(prefix, ..)| prefixes.contains(*prefix)) {
                names.split(' ').for_each(|name| add(name, unit(&prefix.to_string(), *exponent)));
            }
        }
    }
    units
});

fn scale(size: &str, exponent: i32) -> Scale {
    let number = |text: &str| Decimal::from_str_exact(text).expect("the table holds numbers");
    if let Some((zero, size)) = size.split_once('/') {
        return Scale::Degrees(number(zero), number(size));
    }
    let factor = shift(number(size), exponent).expect("the table's numbers are small");
    let power = (-15..15).find(|power| shift(Decimal::ONE, *power) == Some(factor));
    power.map_or(Scale::Times(factor), Scale::Power)
}

impl Units {
    fn add(&mut self, spelling: &str, meaning: Meaning) {
        let Some((key, _)) = Key::read(spelling, 0) else { return };
        let (suffix, kind) = (self.suffixes.entry(key.packed).or_default(), meaning.unit.kind);
        match suffix.meanings.iter_mut().find(|known| known.unit.kind == kind) {
            Some(milli) => milli.mega = Some(meaning.unit).filter(|unit| unit.symbol.starts_with('M')),
            None => suffix.meanings.push(meaning),
        }
        suffix.kinds |= kind.bit();
    }
}
