//! Tables by feature.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::text::Feature;

/// A model keeps only this much of a feature. One in ten thousand new features is then taken for a known one.
pub type Key = u32;

#[inline]
pub fn key(feature: Feature) -> Key {
    (feature >> 32) as Key
}

/// A list of entries for each feature, all in one block of memory.
#[derive(Serialize, Deserialize)]
pub struct Rows<T> {
    #[serde(with = "sorted")]
    places: HashMap<Key, (u32, u32)>,
    entries: Vec<T>,
}

impl<T> Rows<T> {
    /// Of several rows with one key, the last is kept.
    pub fn new(rows: impl IntoIterator<Item = (Key, Vec<T>)>) -> Self {
        let (mut places, mut entries) = (HashMap::default(), Vec::new());
        for (key, row) in std::collections::BTreeMap::from_iter(rows.into_iter().filter(|(_, row)| !row.is_empty())) {
            places.insert(key, (entries.len() as u32, row.len() as u32));
            entries.extend(row);
        }
        Self { places, entries }
    }

    #[inline]
    pub fn get(&self, feature: Feature) -> &[T] {
        self.at(key(feature))
    }

    #[inline]
    pub fn at(&self, key: Key) -> &[T] {
        self.places.get(&key).map_or(&[], |&(start, length)| &self.entries[start as usize..][..length as usize])
    }
}

/// Writes a map in the order of its keys, so that the same model is the same bytes.
pub mod sorted {
    use std::hash::Hash;

    use foldhash::HashMap;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<K: Ord + Serialize, V: Serialize, S: Serializer>(
        map: &HashMap<K, V>,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        std::collections::BTreeMap::from_iter(map).serialize(out)
    }

    pub fn deserialize<'de, K, V, D>(from: D) -> Result<HashMap<K, V>, D::Error>
    where
        K: Eq + Hash + Deserialize<'de>,
        V: Deserialize<'de>,
        D: Deserializer<'de>,
    {
        HashMap::deserialize(from)
    }
}
