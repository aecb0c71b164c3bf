use std::{collections::BTreeMap, fs, os::unix::fs::PermissionsExt};

use proptest::prelude::*;

use super::{frames::Frames, *};

fn files_in(folder: &Path, inner: &str) -> usize {
    fs::read_dir(folder.join(inner)).unwrap().count()
}

fn framed(store: &Store, frames: usize) -> Payload {
    let mut writer = store.new_payload();
    (0..frames).for_each(|frame| writer.append_frame(10, &[frame as u8; 50_000]).unwrap());
    writer.finish().unwrap()
}

fn put_payload(store: &Store, key: &[u8], payload: Payload) {
    let mut changes = Changes::default();
    changes.put_payload(key.to_vec(), payload);
    store.commit(changes).wait().unwrap();
}

#[test]
fn sled_never_makes_blob_files() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), 0).unwrap();
    let commits: Vec<Commit> = (0..600u32)
        .map(|number| {
            let mut changes = Changes::default();
            changes
                .put(number.to_be_bytes().into(), vec![number as u8; [16_383, 16_384, 200_000][number as usize % 3]]);
            store.commit(changes)
        })
        .collect();
    commits.into_iter().for_each(|commit| commit.wait().unwrap());
    assert_eq!(store.get(&5u32.to_be_bytes()).unwrap().unwrap(), vec![5; 200_000]);
    assert_eq!(files_in(folder.path(), "sled/blobs"), 0);
}

#[test]
fn a_payload_file_lives_as_long_as_its_key() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), 0).unwrap();
    drop(framed(&store, 3));
    assert_eq!(files_in(folder.path(), "payloads"), 0, "an uncommitted file is deleted");
    put_payload(&store, b"kept", framed(&store, 3));
    drop(store);
    fs::write(folder.path().join("payloads/77"), "left by a crash").unwrap();

    let store = Store::open(folder.path(), 0).unwrap();
    assert_eq!(files_in(folder.path(), "payloads"), 1);
    let frames = Frames::new(store.payload(b"kept").unwrap().unwrap().open_verified().unwrap(), 15);
    assert_eq!(
        frames.map(|frame| frame.map(|f| (f.first_row, f.body[0])).unwrap()).collect::<Vec<_>>(),
        [(10, 1), (20, 2)]
    );
    let mut changes = Changes::default();
    changes.remove(b"kept".into());
    store.commit(changes).wait().unwrap();
    assert_eq!(files_in(folder.path(), "payloads"), 0);
}

#[test]
fn a_damaged_payload_is_never_handed_on() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), 0).unwrap();
    put_payload(&store, b"key", framed(&store, 3));
    let (path, payload) = (folder.path().join("payloads/1"), store.payload(b"key").unwrap().unwrap());
    let whole = fs::read(&path).unwrap();
    for at in [0, 5, 9, 14, 70_000] {
        let mut bytes = whole.clone();
        bytes[at] ^= 1;
        fs::write(&path, bytes).unwrap();
        assert!(matches!(payload.open_verified(), Err(Error::Damaged(_))));
        assert!(matches!(Frames::new(payload.open().unwrap(), 0).find_map(Result::err), Some(Error::Damaged(_))));
    }
    fs::write(&path, &whole[..50_016]).unwrap();
    assert!(matches!(payload.open(), Err(Error::Damaged(_))));
}

#[test]
fn the_folder_is_private_locked_and_versioned() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("data");
    let refusal = || Store::open(&folder, 0).err().unwrap().to_string();
    let store = Store::open(&folder, u64::MAX).unwrap();
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert!(matches!(store.check_room(), Err(Error::LowDisk { .. })));
    assert!(refusal().contains(&format!("in use by process {}", std::process::id())));
    drop(store);

    fs::write(folder.join("sled/snap.00000000000000FF.generating"), "cut short").unwrap();
    drop(Store::open(&folder, 0).unwrap());
    fs::write(folder.join("format"), "2\n").unwrap();
    assert!(refusal().contains("has format 2"));
    fs::remove_file(folder.join("format")).unwrap();
    assert!(refusal().contains("not those of a Lenswork data folder"));
}

#[test]
fn a_shared_folder_keeps_its_permissions_and_the_data_is_still_private() {
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
    fs::write(folder.path().join("notes.txt"), "someone else's").unwrap();
    drop(Store::open(folder.path(), 0).unwrap());
    let modes = ["", "sled", "payloads"]
        .map(|inner| folder.path().join(inner).metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o755, 0o700, 0o700]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn it_holds_what_a_map_would(steps in prop::collection::vec((0u8..6, prop::option::of(0usize..50_000), prop::bool::weighted(0.1)), 1..40)) {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::open(folder.path(), 0).unwrap();
        let mut model = BTreeMap::new();
        for (step, (key, length, reopen)) in steps.into_iter().enumerate() {
            let mut changes = Changes::default();
            if let Some(length) = length {
                let value: Bytes = (0..length).map(|at| (at / 7 + step) as u8).collect();
                changes.put(vec![key], value.clone());
                model.insert(vec![key], value);
            } else {
                changes.remove(vec![key]);
                model.remove(&vec![key]);
            }
            store.commit(changes).wait().unwrap();
            if reopen {
                drop(store);
                store = Store::open(folder.path(), 0).unwrap();
            }
            let expected: Vec<_> = model.clone().into_iter().rev().collect();
            prop_assert!(store.scan(&[0]..&[9], Order::Descending, 10).unwrap() == expected);
        }
    }
}

/// Each commit moves one unit between two accounts, and replaces a file. So a copy is of one moment if they add up.
fn churn(store: &Store, is_done: &std::sync::atomic::AtomicBool) -> u32 {
    let mut moved = 0u32;
    while !is_done.load(Ordering::Relaxed) {
        moved += 1;
        let mut changes = Changes::default();
        changes.put(b"a".into(), moved.to_be_bytes().to_vec());
        changes.put([&b"n"[..], &moved.to_be_bytes()].concat(), vec![moved as u8; 20_000]);
        changes.remove([&b"n"[..], &(moved - 1).to_be_bytes()].concat());
        changes.remove(b"file".into());
        changes.put_payload(b"file".into(), framed(store, 2));
        changes.put(b"z".into(), moved.to_be_bytes().to_vec());
        store.commit(changes).wait().unwrap();
    }
    moved
}

fn while_churning<T>(store: &Store, work: impl FnOnce() -> T) -> (T, u32) {
    let is_done = Default::default();
    std::thread::scope(|threads| {
        let churning = threads.spawn(|| churn(store, &is_done));
        while store.get(b"z").unwrap().is_none() {
            std::thread::yield_now();
        }
        let outcome = work();
        is_done.store(true, Ordering::Relaxed);
        (outcome, churning.join().unwrap())
    })
}

fn fill(store: &Store, keys: Range<u32>, value: Option<&[u8]>) {
    for chunk in Vec::from_iter(keys).chunks(100) {
        let mut changes = Changes::default();
        for key in chunk.iter().map(|number| [&b"k"[..], &number.to_be_bytes()].concat()) {
            match value {
                Some(value) => changes.put(key, value.to_vec()),
                None => changes.remove(key),
            }
        }
        store.commit(changes).wait().unwrap();
    }
}

/// Returns how many commits it has of `churn`.
fn assert_of_one_moment(folder: &Path, keys: usize) -> u32 {
    let store = Store::open(folder, 0).unwrap();
    let moved = store.get(b"a").unwrap().unwrap();
    assert_eq!(store.get(b"z").unwrap().unwrap(), moved);
    let parts = store.scan(b"n"..b"o", Order::Ascending, 9).unwrap();
    assert_eq!(parts, [([b"n", &moved[..]].concat(), vec![moved[3]; 20_000].into())]);
    store.payload(b"file").unwrap().unwrap().open_verified().unwrap();
    assert_eq!((store.keys(b"k"..b"l").unwrap().len(), files_in(folder, "payloads")), (keys, 1));
    u32::from_be_bytes(moved[..].try_into().unwrap())
}

#[test]
fn a_backup_is_of_one_moment_while_commits_go_on() {
    let [folder, restored] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (store, mut backup) = (Store::open(folder.path(), 0).unwrap(), Vec::new());
    fill(&store, 0..5000, Some(b"value"));
    while_churning(&store, || store.back_up(&mut backup).unwrap());
    assert_eq!(files_in(folder.path(), "payloads"), 1, "the files that it has held are deleted");

    let restore = |bytes: &[u8]| restore(bytes, restored.path(), &Changes::default());
    let mut altered = backup.clone();
    altered[backup.len() / 2] ^= 1;
    for bad in [&altered, &backup[..backup.len() - 1], &backup[..backup.len() / 2], b"", b"id,text"] {
        assert!(matches!(restore(bad), Err(Error::BadBackup(_))), "{:?}", restore(bad));
        assert_eq!(files_in(restored.path(), ""), 1, "only the lock stays");
    }
    restore(&backup).unwrap();
    assert_of_one_moment(restored.path(), 5000);
    assert!(matches!(restore(&backup), Err(Error::HasData(_))));
}

#[test]
fn compaction_frees_the_disk_and_loses_no_commit() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), 0).unwrap();
    fill(&store, 0..4000, Some(&[7; 4000]));
    assert!(!store.compact_if_wasteful().unwrap() && !store.compact_if_wasteful().unwrap());
    fill(&store, 50..4000, None);
    let before = store.record_bytes().unwrap();
    assert!(!store.compact_if_wasteful().unwrap(), "it is busy");
    assert!(store.compact_if_wasteful().unwrap());
    assert!(store.record_bytes().unwrap() < before / 3);

    let compact = || compact::compact(&store.database, &copy::Copy::begin(&store.database)).unwrap();
    let ((), moved) = while_churning(&store, || (0..3).for_each(|_| compact()));
    drop(store);
    assert_eq!(assert_of_one_moment(folder.path(), 50), moved);
}
