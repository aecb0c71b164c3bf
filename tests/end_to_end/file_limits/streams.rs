//! Arrow from a caller.

use std::{process::Command, sync::Arc};

use arrow::{
    array::{ArrayRef, DictionaryArray, Int8Array, Int32Array, NullArray, RecordBatch, RunArray, StringArray},
    ipc::{
        CompressionType,
        writer::{IpcWriteOptions, StreamWriter},
    },
};

use super::*;

fn stream(columns: &[ArrayRef], options: IpcWriteOptions) -> Vec<u8> {
    let batch = |column: &ArrayRef| RecordBatch::try_from_iter_with_nullable([("id", column.clone(), true)]).unwrap();
    let mut writer = StreamWriter::try_new_with_options(Vec::new(), &batch(&columns[0]).schema(), options).unwrap();
    columns.iter().for_each(|column| writer.write(&batch(column)).unwrap());
    writer.into_inner().unwrap()
}

fn plain(column: impl arrow::array::Array + 'static) -> Vec<u8> {
    stream(&[Arc::new(column)], IpcWriteOptions::default())
}

fn shared(text: &str, rows: usize) -> DictionaryArray<arrow::datatypes::Int8Type> {
    DictionaryArray::new(Int8Array::from(vec![0; rows]), Arc::new(StringArray::from(vec![text])))
}

/// `stream` with each number `from` changed.
fn lying(mut stream: Vec<u8>, from: i64, to: i64) -> Vec<u8> {
    let places: Vec<usize> = (0..stream.len()).filter(|&at| stream[at..].starts_with(&from.to_le_bytes())).collect();
    assert!(!places.is_empty());
    places.into_iter().for_each(|at| stream[at..at + 8].copy_from_slice(&to.to_le_bytes()));
    stream
}

#[tokio::test]
async fn a_stream_that_lies_or_expands_is_refused() {
    let project = project();
    let mut command = Command::new("bash");
    let cap = (2048 + 1024 * std::thread::available_parallelism().unwrap().get()) << 10;
    command.args(["-c", &format!(r#"ulimit -d {cap} -t 60 -c 0 && exec "$0" "$@""#), BINARY]);
    let server = Server::start_with(&project, command).await;
    let send = async |stream: Vec<u8>| {
        let (part, start) =
            (api::UploadJobRequest { arrow: stream.into(), ..Default::default() }, std::time::Instant::now());
        let outcome = server.upload(options("all"), [part]).await;
        println!(
            "{:5.2} s {:4} MiB  {:?}",
            start.elapsed().as_secs_f64(),
            server.resident_mib(),
            outcome.as_ref().map_err(tonic::Status::message)
        );
        outcome
    };

    let (long, texts) = ("a".repeat(1 << 20), || StringArray::from(vec!["abc"; 777]));
    let run = RunArray::try_new(&Int32Array::from(vec![100_000]), &StringArray::from(vec![&*long])).unwrap();
    let changing: Vec<ArrayRef> =
        [vec![shared(&long, 1); 600], vec![shared("b", 1)]].concat().into_iter().map(|it| Arc::new(it) as _).collect();
    for (stream, cause) in [
        (lying(plain(NullArray::new(777)), 777, 1 << 40), "32000000 values"),
        (plain(shared(&long, 100_000)), "expands beyond the limit"),
        (plain(run), "expands beyond the limit"),
        (stream(&changing, IpcWriteOptions::default()), "changing dictionaries need more than the limit"),
    ] {
        assert_refused(send(stream).await, "LIMIT_EXCEEDED", cause);
    }
    let compressed = IpcWriteOptions::default().try_with_compression(Some(CompressionType::LZ4_FRAME)).unwrap();
    for (stream, cause) in [
        (lying(stream(&[Arc::new(texts())], compressed), 3 * 777, 1 << 40), "it is compressed"),
        (lying(plain(texts()), 3 * 777, 1 << 40), "its buffers are longer than their message"),
        (lying(plain(texts()), 777, 7777), "a whole, uncompressed Arrow IPC stream"),
        (b"\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7F".to_vec(), "it ends before a length that it gives"),
    ] {
        assert_refused(send(stream).await, "INVALID_INPUT", cause);
    }

    let rows = server.rows(send(plain(shared(&long, 10))).await.unwrap(), "out").await.unwrap();
    assert!(rows == vec![vec![long]; 10]);
    assert!(server.resident_mib() < 400);
}
