//! The crate's promises, on a few written rows and on seeded catalogs.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use lenswork_matching::{
    Bands, Control, Error, Labelled, Link, MATCH_SCORE, Matcher, Model, Scores, Survivor, Table, Tables, Verdict, learn,
};

const ALONE: Control<'static> = Control { threads: 1, has_room: &|_| true, watch: &|_, _, _| true };

/// Each text is its row's id too.
fn table(texts: &[impl AsRef<str>]) -> Table<'_> {
    let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
    Table { ids: texts.clone(), columns: vec![texts], ..Table::default() }
}

fn tables<'a>(rows: Table<'a>, reference: Option<Table<'a>>) -> Tables<'a> {
    Tables { fields: vec!["text".to_owned()], rows, reference, share_ids: false }
}

fn judge(tables: &Tables<'_>, model: Option<&Model>) -> (f64, String) {
    let matcher = Matcher::new(tables, model, &[(0, 0)], ALONE).unwrap();
    let link = matcher.score(0, 0);
    (link.score, matcher.reasons(&[link], None).unwrap().remove(0))
}

fn compare(a: &str, b: &str, model: Option<&Model>) -> (f64, String) {
    judge(&tables(table(&[a]), Some(table(&[b]))), model)
}

fn within(a: &str, b: &str) -> f64 {
    Matcher::new(&tables(table(&[a, b]), None), None, &[], ALONE).unwrap().score(0, 1).score
}

fn survivors(texts: &[impl AsRef<str>], survivor: Survivor) -> Vec<usize> {
    let tables = tables(table(texts), None);
    Matcher::new(&tables, None, &[], ALONE).unwrap().clusters(MATCH_SCORE, 0.3, survivor).unwrap().survivors
}

fn word(random: &mut Rng) -> String {
    (0..random.usize(6..10)).map(|_| random.lowercase()).collect()
}

fn names(count: usize, random: &mut Rng) -> Vec<String> {
    let words: Vec<String> = (0..count / 2).map(|_| word(random)).collect();
    (0..count).map(|_| [(); 4].map(|()| &*words[random.usize(..words.len())]).join(" ")).collect()
}

fn mistype(text: &str, random: &mut Rng) -> String {
    let mut text = text.to_owned();
    text.remove(random.usize(1..5));
    text
}

/// A shop that calls a match `new`, and another thing `refill`: only labels can tell which word matters.
struct Shop {
    rows: Vec<String>,
    reference: Vec<String>,
    labelled: Vec<Labelled>,
}

impl Shop {
    fn new(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let rows = names(200, random);
        let labelled = (0..rows.len()).map(|row| Labelled { row, counterpart: row, is_match: random.bool() });
        let labelled: Vec<Labelled> = labelled.collect();
        let offer = |it: &Labelled| format!("{} {}", rows[it.row], if it.is_match { "new" } else { "refill" });
        Self { reference: labelled.iter().map(offer).collect(), rows, labelled }
    }

    fn tables(&self) -> Tables<'_> {
        tables(table(&self.rows), Some(table(&self.reference)))
    }

    fn model(&self) -> Model {
        learn(&self.tables(), &self.labelled, 1, ALONE).unwrap().model
    }
}

#[test]
fn other_spellings_are_duplicates() {
    for (a, b) in [
        ("RES SMD 4K7 OHM 1% 1/10W 0603", "100mW Thick Film Resistors ±1% 4.7kΩ 0603"),
        ("CAP CER 0.1UF 50V X7R 0603", "100nF 50V X7R ceramic capacitor 0603"),
        ("Stainless steel hex bolt M6x20", "Bolts, hex, stainless steel, M6 x 20 mm"),
        ("Salt & pepper mill, Norvik", "Salt and pepper mill by Norvik Ltd"),
        ("Norvik belt drive turntable PLX350", "Turntable Norvik PL-X350, black"),
        ("Patch cable grey 10 ft", "patch cable 3 m, grey"),
        ("Memory stick QX-470/b 128 GB", "memory stick qx470b 128GB"),
        ("Müller Maschinenbau, Hauptstraße 12", "MULLER MASCHINENBAU HAUPTSTRASSE 12"),
    ] {
        let (score, reason) = compare(a, b, None);
        assert!(score >= Bands::default().duplicate, "{a} and {b}: {score}, {reason}");
        assert!(within(a, b) >= Bands::default().duplicate, "{a} and {b} in one table: {}", within(a, b));
    }
    assert_eq!(compare("Resistor 4K7", "resistor, 4.7kΩ", None), (1.0, "they read the same".to_owned()));
}

#[test]
fn variants_are_no_matches() {
    for (a, b) in [
        ("thick film chip resistor 10K 1% 100mW 0603", "thick film chip resistor 10K 1% 100mW 0805"),
        ("straight gold plated pin header 2.54mm male", "straight gold plated pin header 2.54mm female"),
        ("heavy duty cotton work jacket with hood, red", "heavy duty cotton work jacket with hood, blue"),
        ("laser printer toner cartridge TX100", "laser printer toner cartridge TX1000"),
        ("Hammer", "Hammer drill cordless 18V"),
    ] {
        let (score, reason) = compare(a, b, None);
        assert!(score < MATCH_SCORE, "{a} and {b}: {score}, {reason}");
    }
}

#[test]
fn a_row_that_says_more_or_else_is_doubtful_and_no_match() {
    for (a, b) in [
        ("Phone 13", "Phone 13 Pro"),
        ("Norvik Phone 13 128 GB midnight blue", "Norvik Phone 13 Pro Max 128 GB midnight blue"),
        ("Norvik Marine Tools Inc", "Norvik Marine Tools GmbH"),
        ("crystal SMD 4-pin", "crystal 16 MHz SMD 4-pin"),
        ("linear voltage regulator 50 mA 6 V SOT-23-5", "linear voltage regulator 50 mA 6 V SOT-23-6"),
        ("NPN/PNP transistor: NPN 3 A 30 V", "NPN/PNP transistor: PNP 3 A 30 V"),
        ("green peas, boiled and drained, with salt", "green peas, boiled and drained, without salt"),
        ("white wheat flour for bread, bleached", "white wheat flour for bread, unbleached"),
    ] {
        for score in [compare(a, b, None).0, within(a, b)] {
            assert!((Bands::default().doubtful..MATCH_SCORE).contains(&score), "{a} and {b}: {score}");
        }
    }
}

#[test]
fn the_reason_names_a_difference_that_the_words_hide() {
    assert!(compare("NPN/PNP: NPN", "NPN/PNP: PNP", None).1.ends_with("first repeats npn; the second repeats pnp"));
    assert!(compare("bleached flour", "unbleached flour", None).1.ends_with("only the second has unbleached"));
}

#[test]
fn no_order_or_part_number_makes_such_a_row_a_sure_duplicate() {
    for (a, b) in [
        ("Norvik Phone 13 128 GB", "Phone 13 Pro, 128 GB, Norvik"),
        ("graphics card RTX3080", "graphics card RTX3080 Ti"),
        ("Norvik camera QX470B", "brown leather case for Norvik camera QX470B"),
        ("hex bolt M6x20", "Bolt, hex, stainless, M6 x 20 mm"),
        ("slotted steel screw", "slotted steel screwdriver"),
    ] {
        for score in [compare(a, b, None).0, within(a, b)] {
            assert!(score < Bands::default().duplicate, "{a} and {b}: {score}");
        }
    }
}

#[test]
fn a_field_of_part_numbers_excuses_an_added_word() {
    let rows = Table {
        columns: vec![vec!["Norvik camera", "Norvik digital camera"], vec!["QX-470B"; 2]],
        ..table(&["1", "2"])
    };
    let tables = Tables { fields: vec![String::new(); 2], rows, ..Tables::default() };
    assert!(Matcher::new(&tables, None, &[], ALONE).unwrap().score(0, 1).score >= Bands::default().duplicate);
}

#[test]
fn a_rare_package_is_no_part_number() {
    let common = ["diode", "comparator", "timer", "buffer", "latch"].map(|kind| format!("{kind} SOT-23"));
    let texts = [&["interface converter QFN-24-EP".to_owned(), "QFN-24-EP converter, analog".to_owned()], &common[..]];
    assert_eq!(survivors(&texts.concat(), Survivor::First)[..2], [0, 1]);
}

#[test]
fn look_alikes_that_a_table_uses_freely_are_two_words() {
    let kinds = ["salted", "whipped", "frozen", "organic"];
    let texts = Vec::from_iter(kinds.iter().flat_map(|it| [format!("{it} butter"), format!("{it} batter")]));
    assert_eq!(survivors(&texts, Survivor::First), Vec::from_iter(0..8));
    assert_eq!(survivors(&texts[..2], Survivor::First), [0, 0], "alone, it may be a slip");
}

#[test]
fn the_nearer_variant_is_the_counterpart() {
    let reference = ["Norvik Phone 13 Pro Max with charger", "Norvik Phone 13 Pro"];
    let tables = tables(table(&["Norvik Phone 13"]), Some(table(&reference)));
    let links = Matcher::new(&tables, None, &[], ALONE).unwrap().links(1).unwrap();
    assert_eq!(links[0][0].counterpart, 1);
}

#[test]
fn other_quantities_never_match_whatever_surrounds_them() {
    let (model, random) = (Shop::new(1).model(), &mut Rng::with_seed(2));
    let values = [["10 kΩ", "10K", "10000 ohm"], ["100 kΩ", "100k", "0.1 MΩ"], ["4.7kΩ", "4K7", "4700R"]];
    for _ in 0..200 {
        let words = Vec::from_iter((0..random.usize(..60)).map(|_| word(random))).join(" ");
        let [one, other] = [(); 2].map(|()| random.usize(..3));
        let [a, b] = [one, other].map(|value| format!("{words} {} new", values[value][random.usize(..3)]));
        for model in [None, Some(&model)] {
            assert_eq!(compare(&a, &b, model).0, f64::from(one == other), "{a} and {b}");
        }
    }
    assert_eq!(compare("res 10 kΩ", "res 100 kΩ", None).1, "resistance differs: 10 kΩ against 100 kΩ");
    assert_eq!(compare("bolt M6x20", "bolt M8x20", None).1, "thread differs: M6 against M8");
}

#[test]
fn attributes_rule_out_what_the_text_does_not_show() {
    let with = |attributes| Table { attributes: vec![attributes], ..table(&["chip resistor"]) };
    let compare = |a, b| judge(&tables(with(a), Some(with(b))), None);
    let other_package = compare(r#"{"package": ["0603"]}"#, r#"{"package": ["0805"]}"#);
    assert_eq!(other_package, (0.0, "package differs: 0603 against 0805".to_owned()));
    assert!(compare(r#"{"length": ["12.7 mm"]}"#, r#"{"length": ["0.5 in"]}"#).0 > 0.9);
    let (score, reason) = compare("{}", r#"{"colour": ["red"]}"#);
    assert!((0.3..0.5).contains(&score) && reason.ends_with("only the second has the colour red"), "{score}, {reason}");
    assert!((0.3..0.5).contains(&compare(r#"{"colour": ["red"]}"#, r#"{"colour": ["blue"]}"#).0));
}

#[test]
fn a_vague_row_does_not_bridge_two_variants() {
    for [one, other] in [["10K", "22K"], ["red", "blue"]] {
        let texts = [
            "Norvik sensor QX470B".to_owned(),
            format!("QX470B Norvik sensor {one}"),
            format!("QX470B Norvik sensor {other}"),
        ];
        let found = survivors(&texts, Survivor::First);
        assert!(found == [0, 0, 2] || found == [0, 1, 0], "{one} and {other}: {found:?}");
    }
}

#[test]
fn the_survivor_is_chosen_and_blank_rows_stay_apart() {
    let texts = ["steel claw hammer", "", "the steel claw hammer", "Steel Claw Hammer", "--", "oak rule"];
    assert_eq!(survivors(&texts, Survivor::First), [0, 1, 0, 0, 4, 5]);
    assert_eq!(survivors(&texts, Survivor::Last), [3, 1, 3, 3, 4, 5]);
    assert_eq!(survivors(&texts, Survivor::Fullest), [2, 1, 2, 2, 4, 5]);
}

#[test]
fn a_row_never_matches_its_own_id() {
    let texts = ["steel claw hammer", "claw hammer, steel", "oak rule"];
    let tables = Tables { share_ids: true, ..tables(table(&texts), Some(table(&texts))) };
    let verdicts =
        Matcher::new(&tables, None, &[], ALONE).unwrap().verdicts(Bands::default(), Survivor::First).unwrap();
    let counterparts: Vec<_> = verdicts.of_rows.iter().map(|it| Some(it.link()?.counterpart)).collect();
    assert_eq!(counterparts, [Some(1), Some(0), None]);
}

#[test]
fn of_two_rows_in_doubt_only_one_is_doubtful() {
    let tables = tables(table(&["large red widget", "large blue widget"]), None);
    let verdicts =
        Matcher::new(&tables, None, &[], ALONE).unwrap().verdicts(Bands::default(), Survivor::First).unwrap();
    assert!(matches!(verdicts.of_rows[..], [Verdict::New, Verdict::Doubtful(Link { row: 1, counterpart: 0, .. })]));
}

#[test]
fn mistyped_copies_are_found_on_any_number_of_threads() {
    let random = &mut Rng::with_seed(3);
    let mut texts = names(2000, random);
    texts.extend(texts.clone().iter().take(500).map(|text| mistype(text, random)));
    let tables = tables(table(&texts), None);
    let [one, many] = [1, 4].map(|threads| {
        let matcher = Matcher::new(&tables, None, &[], Control { threads, ..ALONE }).unwrap();
        matcher.clusters(MATCH_SCORE, 0.1, Survivor::First).unwrap()
    });
    assert_eq!(one.survivors, Vec::from_iter((0..2000).chain(0..500)));
    assert_eq!(one.links, many.links);
}

#[test]
fn thousands_of_like_rows_are_one_cluster_with_few_links() {
    let random = &mut Rng::with_seed(4);
    let mut texts = vec!["galvanized carriage bolt with square neck".to_owned(); 5000];
    let mut words: Vec<&str> = "galvanized carriage bolt with square neck".split(' ').collect();
    for _ in 0..1000 {
        random.shuffle(&mut words);
        texts.push(words.join(" "));
    }
    let tables = tables(table(&texts), None);
    let clusters = Matcher::new(&tables, None, &[], ALONE).unwrap().clusters(0.5, 0.3, Survivor::First).unwrap();
    assert_eq!(HashSet::<&usize>::from_iter(&clusters.survivors), HashSet::from([&0]));
    assert!(clusters.links.len() < 5000 + 10 * 1000, "{}", clusters.links.len());
}

#[test]
fn no_cluster_has_two_resistances() {
    for seed in 0..20 {
        let random = &mut Rng::with_seed(seed);
        let values: Vec<&str> = (0..60).map(|_| ["", "1K", "10K", "47K"][random.usize(..4)]).collect();
        let extras = ["smd", "thick film", "reel", "rohs", ""];
        let texts = values.iter().map(|value| format!("precision chip resistor {value} {}", extras[random.usize(..5)]));
        let mut of_cluster = HashMap::new();
        for (survivor, value) in survivors(&texts.collect::<Vec<_>>(), Survivor::First).into_iter().zip(values) {
            assert!(value.is_empty() || *of_cluster.entry(survivor).or_insert(value) == value, "seed {seed}");
        }
        assert!(of_cluster.len() < 20, "seed {seed}: hardly any rows were joined");
    }
}

#[test]
fn any_text_gets_a_score_and_matches_itself() {
    let (random, model) = (&mut Rng::with_seed(5), Shop::new(1).model());
    let pieces: Vec<&str> = "1 0 4 7 99999999999 . , - / + # x M k Ω µ ± ½ % \" ° é ß 电 \u{301} \0 ™ ab mm ~"
        .split(' ')
        .chain([" "; 5])
        .collect();
    for _ in 0..3000 {
        let [a, b] =
            [(); 2].map(|()| String::from_iter((0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())])));
        let (score, reason) = compare(&a, &b, random.bool().then_some(&model));
        assert!((0.0..=1.0).contains(&score) && !reason.is_empty(), "{a:?} and {b:?}: {score}");
        let (score, reason) = compare(&a, &a, None);
        assert!(score == 1.0 || reason == "there is no text to compare", "{a:?}: {score}");
    }
}

#[test]
fn a_model_learns_which_words_matter_and_carries_that_to_other_rows() {
    let (known, other) = (Shop::new(6), Shop::new(7));
    let learned = learn(&known.tables(), &known.labelled, 1, ALONE).unwrap();
    assert_eq!((learned.held_out.pairs, learned.held_out.f1()), (40, 1.0));
    assert!(learned.without_model.f1() < 0.75);

    let (tables, model) = (other.tables(), Model::from_text(&learned.model.to_text()).unwrap());
    let matcher = Matcher::new(&tables, Some(&model), &[], ALONE).unwrap();
    let verdicts = other.labelled.iter().map(|it| (matcher.score(it.row, it.counterpart).score >= 0.5, it.is_match));
    assert!(Scores::of(verdicts).f1() > 0.97);
}

#[test]
fn a_model_tolerates_the_conflicts_that_its_matches_have_but_no_other_resistance() {
    let mut shop = Shop::new(8);
    shop.rows.iter_mut().for_each(|text| *text += " 5 kg 10 ohm");
    shop.reference.iter_mut().for_each(|text| *text += " 6 kg 22 ohm");
    let model = shop.model();
    let reason = |a, b, model| compare(a, b, model).1;
    assert_eq!(reason("anvil 5 kg", "anvil 6 kg", None), "mass differs: 5 kg against 6 kg");
    assert!(reason("anvil 5 kg", "anvil 6 kg", Some(&model)).contains("of the words agree"));
    assert_eq!(compare("anvil 10 ohm", "anvil 22 ohm new", Some(&model)).0, 0.0);
}

#[test]
fn learning_depends_on_the_seed_alone() {
    let shop = Shop::new(9);
    let text = |seed, threads| {
        learn(&shop.tables(), &shop.labelled, seed, Control { threads, ..ALONE }).unwrap().model.to_text()
    };
    assert!(text(1, 1) == text(1, 3));
    assert!(text(1, 1) != text(2, 1));
}

#[test]
fn a_model_with_any_byte_changed_or_cut_off_is_refused() {
    let (model, random) = (Shop::new(10).model(), &mut Rng::with_seed(11));
    let text = model.to_text();
    assert!(Model::from_text(&text).unwrap() == model);
    for _ in 0..30 {
        let (mut bytes, at) = (text.clone().into_bytes(), random.usize(..text.len() - 1));
        bytes[at] ^= 1;
        assert!(Model::from_text(&String::from_utf8(bytes).unwrap()).is_err(), "byte {at} changed");
        assert!(Model::from_text(&text[..at]).is_err(), "cut at {at}");
    }
}

#[test]
fn the_caller_can_stop_it() {
    let shop = Shop::new(12);
    for stopped in ["reading", "counting", "finding variants", "sorting", "indexing", "searching", "comparing"] {
        let control = Control { threads: 2, watch: &|task, _, _| task != stopped, ..ALONE };
        assert_eq!(Matcher::new(&shop.tables(), None, &[], control).err(), Some(Error::Stopped), "{stopped}");
    }
}

#[test]
fn too_many_rows_are_refused_before_all_are_read() {
    let texts = names(20_000, &mut Rng::with_seed(13));
    let control = Control { has_room: &|bytes| bytes <= 1 << 20, watch: &|_, done, _| done < 2000, ..ALONE };
    assert_eq!(Matcher::new(&tables(table(&texts), None), None, &[], control).err(), Some(Error::TooLarge));
}
