//! Lists, sets and maps.

use std::mem;

use super::{Call, Class, MANY, Method, class_of, method, strings::string_of};
use crate::{
    Error, Result,
    value::{Content, Key, Map, Order, Value, check_length},
};

pub static CLASSES: &[Class] = &[
    class_of("ArrayList", &[&[method("new", 0, 1, |call| list(call, call.value(0).items().unwrap_or_default()))]]),
    class_of("HashMap", &[&[method("new", 0, 1, |call| new_map(call, Order::Hashed))]]),
    class_of("LinkedHashMap", &[&[method("new", 0, 1, |call| new_map(call, Order::Inserted))]]),
    class_of("TreeMap", &[&[method("new", 0, 1, |call| new_map(call, Order::Sorted))]]),
    class_of("HashSet", &[&[method("new", 0, 1, |call| new_set(call, Order::Hashed))]]),
    class_of("LinkedHashSet", &[&[method("new", 0, 1, |call| new_set(call, Order::Inserted))]]),
    class_of("TreeSet", &[&[method("new", 0, 1, |call| new_set(call, Order::Sorted))]]),
    class_of("List", &[&[method("of", 0, MANY, as_list)]]),
    class_of(
        "Arrays",
        &[&[
            method("asList", 0, MANY, as_list),
            method("toString", 1, 1, |call| string_of(call, call.value(0))),
            method("sort", 1, 1, sort),
        ]],
    ),
    class_of(
        "Collections",
        &[&[
            method("sort", 1, 1, sort),
            method("reverse", 1, 1, |call| {
                call.items(0).and_then(|items| refill(call, items.into_iter().rev().collect()))
            }),
            method("min", 1, 1, |call| sorted(call)?.first().cloned().ok_or_else(no_element)),
            method("max", 1, 1, |call| sorted(call)?.pop().ok_or_else(no_element)),
        ]],
    ),
];

pub static LIST: &[Method] = &[
    method("get", 1, 1, |call| at_index(call, 0, |items, at| items[at].clone())),
    method("set", 2, 2, |call| at_index(call, 0, |items, at| mem::replace(&mut items[at], call.value(1).clone()))),
    method("add", 2, 2, |call| {
        let length = at_index(call, 1, |items, at| {
            items.insert(at, call.value(1).clone());
            items.len()
        })?;
        call.machine.step(length >> 5)?;
        grown(call, length).map(|()| Value::Null)
    }),
    method("remove", 1, 1, |call| {
        let (removed, moved) = match call.value(0) {
            Value::Number(_) => at_index(call, 0, |items, at| (items.remove(at), items.len() - at))?,
            _ => match position(call)? {
                Some(at) => {
                    with_items(call, |items| (items.remove(at), items.len() - at)).map(|it| (true.into(), it.1))?
                }
                None => (false.into(), 0),
            },
        };
        call.machine.step(moved >> 5).map(|()| removed)
    }),
    method("contains", 1, 1, |call| Ok(position(call)?.is_some().into())),
    method("indexOf", 1, 1, |call| Ok(position(call)?.map_or(Value::int(-1), Value::int))),
    method("subList", 2, 2, |call| {
        let (from, to) = (call.int(0)?, call.int(1)?);
        let part =
            with_items(call, |items| items.get(from as usize..to as usize).map(<[_]>::to_vec).ok_or(items.len()))?;
        list(call, part.map_err(|length| outside(if from < 0 { from } else { to }, length))?)
    }),
];

pub static MAP: &[Method] = &[
    method("get", 1, 1, |call| with_key(call, |map, key| map.get(key).cloned().into())),
    method("getOrDefault", 2, 2, |call| {
        Ok(with_key(call, |map, key| map.get(key).cloned())?.unwrap_or_else(|| call.value(1).clone()))
    }),
    method("containsKey", 1, 1, has_key),
    method("containsValue", 1, 1, |call| {
        let values = entries(call)?.into_iter().map(|(_, value)| value);
        Ok(find(call, values)?.is_some().into())
    }),
    method("put", 2, 2, |call| put(call, call.value(0).clone(), call.value(1).clone()).map(Value::from)),
    method("putIfAbsent", 2, 2, |call| match with_key(call, |map, key| map.get(key).cloned())? {
        Some(known) if !known.is_null() => Ok(known),
        _ => put(call, call.value(0).clone(), call.value(1).clone()).map(Value::from),
    }),
    method("putAll", 1, 1, |call| {
        let added = call.value(0).entries().ok_or_else(|| call.mismatch(0, "a map"))?;
        added.into_iter().try_for_each(|(key, value)| put(call, key, value).map(drop)).map(Value::from)
    }),
    method("remove", 1, 1, |call| with_key(call, |map, key| map.remove(key).into())),
    method("keySet", 0, 0, |call| entries(call).and_then(|all| list(call, all.into_iter().map(|it| it.0).collect()))),
    method("values", 0, 0, |call| entries(call).and_then(|all| list(call, all.into_iter().map(|it| it.1).collect()))),
    method("entrySet", 0, 0, |call| {
        entries(call).and_then(|all| list(call, all.into_iter().map(|it| Content::Entry(it.0, it.1).into()).collect()))
    }),
];

/// Lists and maps come to these only if they have no method of their own by that name.
pub static ANY: &[Method] = &[
    method("size", 0, 0, |call| size(call).map(Value::int)),
    method("isEmpty", 0, 0, |call| Ok((size(call)? == 0).into())),
    method("add", 1, 1, |call| add(call, call.value(0).clone()).map(Value::from)),
    method("addAll", 1, 1, |call| {
        call.items(0)?.into_iter().try_fold(false, |has_grown, item| Ok(add(call, item)? | has_grown)).map(Value::from)
    }),
    method("contains", 1, 1, has_key),
    method("remove", 1, 1, |call| with_key(call, |set, member| set.remove(member).is_some().into())),
    method("clear", 0, 0, |call| call.content(|content| Some(content.take_values())).map(|_| Value::Null)),
    method("toArray", 0, 1, |call| own_items(call).and_then(|items| array(call, items))),
    method("iterator", 0, 0, |call| {
        let items: Vec<Value> = own_items(call)?.into_iter().rev().collect();
        let count = items.len();
        call.object(Content::Iterator(items), count)
    }),
];

pub static PARTS: &[Method] = &[
    method("getKey", 0, 0, |call| {
        call.content(|it| if let Content::Entry(key, _) = it { Some(key.clone()) } else { None })
    }),
    method("getValue", 0, 0, |call| {
        call.content(|it| if let Content::Entry(_, value) = it { Some(value.clone()) } else { None })
    }),
    method("hasNext", 0, 0, |call| with_items(call, |left| (!left.is_empty()).into())),
    method("next", 0, 0, |call| with_items(call, Vec::pop)?.ok_or_else(no_element)),
];

fn no_element() -> Error {
    Error::thrown("NoSuchElementException", "there are no more items")
}

fn outside(index: i64, length: usize) -> Error {
    Error::thrown("IndexOutOfBoundsException", format!("Index {index} out of bounds for length {length}"))
}

pub fn list(call: &mut Call<'_, '_>, items: Vec<Value>) -> Result<Value> {
    let count = items.len();
    call.object(Content::List(items), count)
}

fn array(call: &mut Call<'_, '_>, items: Vec<Value>) -> Result<Value> {
    let count = items.len();
    call.object(Content::Array(Default::default(), items), count)
}

fn as_list(call: &mut Call<'_, '_>) -> Result<Value> {
    let is_list = call.value(0).is_instance_of("Collection");
    let items = if is_list { call.arguments.to_vec() } else { call.rest(0)? };
    list(call, items)
}

fn filled(call: &mut Call<'_, '_>, order: Order, entries: Vec<(Value, Value)>) -> Result<Map> {
    let mut map = Map::new(order);
    call.machine.allocate(entries.len() * size_of::<Value>())?;
    call.machine.step(entries.iter().map(|(key, _)| 1 + key.steps_to_read()).sum())?;
    entries.into_iter().try_for_each(|(key, value)| map.insert(key, value).map(drop)).map(|()| map)
}

fn new_map(call: &mut Call<'_, '_>, order: Order) -> Result<Value> {
    filled(call, order, call.value(0).entries().unwrap_or_default()).map(|map| Content::Map(map).into())
}

fn new_set(call: &mut Call<'_, '_>, order: Order) -> Result<Value> {
    let members = call.value(0).items().into_iter().flatten().map(|member| (member, Value::Null));
    filled(call, order, members.collect()).map(|set| Content::Set(set).into())
}

fn with_items<T>(call: &Call<'_, '_>, change: impl FnOnce(&mut Vec<Value>) -> T) -> Result<T> {
    call.content(|content| match content {
        Content::List(items) | Content::Array(_, items) | Content::Iterator(items) => Some(change(items)),
        _ => None,
    })
}

fn with_map<T>(call: &Call<'_, '_>, change: impl FnOnce(&mut Map) -> T) -> Result<T> {
    call.content(|content| if let Content::Map(map) | Content::Set(map) = content { Some(change(map)) } else { None })
}

/// For the key that is the first argument.
fn with_key<T>(call: &mut Call<'_, '_>, change: impl FnOnce(&mut Map, &Value) -> T) -> Result<T> {
    call.machine.step(call.value(0).steps_to_read())?;
    with_map(call, |map| change(map, call.value(0)))
}

/// For the item at the first argument, or up to `beyond` places past the last.
fn at_index<T>(call: &Call<'_, '_>, beyond: usize, change: impl FnOnce(&mut Vec<Value>, usize) -> T) -> Result<T> {
    let index = call.int(0)?;
    with_items(call, |items| match usize::try_from(index) {
        Ok(at) if at < items.len() + beyond => Ok(change(items, at)),
        _ => Err(outside(index, items.len())),
    })?
}

fn size(call: &Call<'_, '_>) -> Result<usize> {
    call.content(|content| match content {
        Content::List(items) | Content::Array(_, items) => Some(items.len()),
        Content::Map(map) | Content::Set(map) => Some(map.len()),
        _ => None,
    })
}

fn own_items(call: &mut Call<'_, '_>) -> Result<Vec<Value>> {
    let items = call.this.items().ok_or_else(|| call.inapplicable())?;
    call.machine.go_through(&items).map(|()| items)
}

fn entries(call: &mut Call<'_, '_>) -> Result<Vec<(Value, Value)>> {
    let entries = with_map(call, |map| map.entries())?;
    call.machine.step(entries.iter().map(|(key, _)| 2 + key.steps_to_read()).sum()).map(|()| entries)
}

fn has_key(call: &mut Call<'_, '_>) -> Result<Value> {
    with_key(call, |map, key| map.get(key).is_some().into())
}

fn find(call: &mut Call<'_, '_>, items: impl IntoIterator<Item = Value>) -> Result<Option<usize>> {
    for (at, item) in items.into_iter().enumerate() {
        if call.machine.equals(&item, &call.arguments[0])? {
            return Ok(Some(at));
        }
    }
    Ok(None)
}

fn position(call: &mut Call<'_, '_>) -> Result<Option<usize>> {
    own_items(call).and_then(|items| find(call, items))
}

fn grown(call: &mut Call<'_, '_>, length: usize) -> Result<()> {
    check_length(length * size_of::<Value>())?;
    call.machine.allocate(size_of::<Value>())
}

fn put(call: &mut Call<'_, '_>, key: Value, value: Value) -> Result<Option<Value>> {
    call.machine.step(1 + key.steps_to_read())?;
    let (old, length) = with_map(call, |map| (map.insert(key, value), map.len()))?;
    grown(call, length).and(old)
}

/// Returns whether the list or the set has grown.
fn add(call: &mut Call<'_, '_>, item: Value) -> Result<bool> {
    if call.content(|content| Some(matches!(content, Content::Set(_))))? {
        return Ok(put(call, item, Value::Null)?.is_none());
    }
    let length = with_items(call, |items| {
        items.push(item);
        items.len()
    })?;
    grown(call, length).map(|()| true)
}

fn sorted(call: &mut Call<'_, '_>) -> Result<Vec<Value>> {
    let mut items = call.items(0)?;
    let rounds = items.len().max(1).ilog2() as usize;
    call.machine.step(items.iter().map(|item| 4 + rounds * item.steps_to_read()).sum())?;
    items.windows(2).try_for_each(|pair| pair[0].compare(&pair[1]).map(drop))?;
    if items.iter().all(|item| item.number().is_some()) {
        let real = |item: &Value| item.number().map_or(0.0, |number| number.as_f64());
        items.sort_by(|a, b| real(a).total_cmp(&real(b)).then_with(|| Key::order(a, b)));
    } else {
        items.sort_by(Key::order);
    }
    Ok(items)
}

fn sort(call: &mut Call<'_, '_>) -> Result<Value> {
    sorted(call).and_then(|items| refill(call, items))
}

fn refill(call: &mut Call<'_, '_>, new: Vec<Value>) -> Result<Value> {
    let of_list = Call { machine: call.machine, name: call.name, this: &call.arguments[0], arguments: &[] };
    with_items(&of_list, |items| mem::replace(items, new)).map(|_| Value::Null)
}
