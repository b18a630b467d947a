//! S3, against `moto_server` on loopback. Every table has that endpoint and static keys, so nothing else is reached.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use fastrand::Rng;
use firesteel_plan::sources::SaveMode::{Append, ErrorIfExists, Overwrite};
use firesteel_plan::{DataType, Value};

use crate::data::{fields, nested_types, rows};
use crate::{Rows, Table, sorted};

const SECRET: &str = "not-a-real-secret";

struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let mut command = Command::new("moto_server");
        command.args(["-H", "127.0.0.1", "-p", &port]).stdout(Stdio::null()).stderr(Stdio::piped());
        let process = command.spawn().expect("moto_server, from requirements-dev.txt, is on the PATH");
        let mut server = Self { process, address: format!("127.0.0.1:{port}") };
        let mut log = BufReader::new(server.process.stderr.take().unwrap()).lines().map_while(Result::ok);
        assert!(log.any(|line| line.contains("Running on")));
        std::thread::spawn(move || log.count());
        let (mut connection, mut reply) = (TcpStream::connect(&server.address).unwrap(), String::new());
        write!(connection, "PUT /lake HTTP/1.0\r\nHost: {}\r\nContent-Length: 0\r\n\r\n", server.address).unwrap();
        connection.read_to_string(&mut reply).unwrap();
        assert!(reply.contains(" 200 "), "{reply}");
        server
    }

    fn table(&self, format: &str, url: &str, options: &[(&str, &str)]) -> Table {
        let (mut table, endpoint) = (Table::new(format, url.as_ref(), options), format!("http://{}", self.address));
        for (name, value) in [("endpoint", &*endpoint), ("access.key", "testing"), ("secret.key", SECRET)] {
            table.settings = table.settings.with(&format!("spark.hadoop.fs.s3a.{name}"), Some(value)).unwrap();
        }
        table
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn each_format_is_written_listed_and_replaced() {
    let (server, fields) = (Server::start(), fields(&[&nested_types()[2..], &[DataType::STRING]].concat()));
    let mut rows = rows(&fields, 40, &mut Rng::with_seed(1));
    rows.iter_mut().enumerate().for_each(|(at, row)| row[4] = ["a b", "50%/é"][at % 2].into());
    for format in ["parquet", "orc", "json", "avro"] {
        let table = server.table(format, &format!("s3a://lake/{format}"), &[]).with_schema(&fields);
        assert_eq!(table.read().unwrap_err().condition, "PATH_NOT_FOUND");
        table.write(&fields, &rows[..30], ErrorIfExists, &["c4"]).unwrap();
        table.write(&fields, &rows[30..], Append, &["c4"]).unwrap();
        assert_eq!(sorted(table.read().unwrap()), rows);
        assert_eq!(table.write(&fields, &rows, ErrorIfExists, &[]).unwrap_err().condition, "PATH_ALREADY_EXISTS");
        table.write(&fields, &rows[..3], Overwrite, &["c4"]).unwrap();
        assert_eq!(sorted(table.read().unwrap()), rows[..3]);
    }
    let matching = server.table("parquet", "s3a://lake/parq*/c4=a*", &[("basePath", "s3a://lake/parquet")]);
    assert_eq!(sorted(matching.read().unwrap()), [rows[0].clone(), rows[2].clone()]);
    let error = server.table("parquet", "s3a://absent/x", &[]).read().unwrap_err().to_string();
    assert!(error.contains("s3a://absent/x") && !error.contains(SECRET), "{error}");
}

#[test]
fn a_large_object_goes_up_in_parts_and_comes_back_in_splits() {
    let (server, fields) = (Server::start(), &fields(&[DataType::STRING])[1..]);
    let rows: Rows = (0..2000).map(|row| vec![Value::from(row.to_string() + &"x".repeat(9000))]).collect();
    let table = server.table("text", "s3://lake/large.txt", &[("singleFile", "true")]);
    table.write(fields, &rows, Overwrite, &[]).unwrap();
    assert!(table.read().unwrap() == rows);
}
