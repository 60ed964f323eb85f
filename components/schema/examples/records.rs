//! Runs schemas natively: `records PAGE` reads one schema a line from standard input.
//!
//! For each it prints the records, or the fault as a JSON string.

use std::{env, fs, io};

use sitesheaf_html::{decode, parse};
use sitesheaf_schema::Schema;

fn main() -> io::Result<()> {
    let file = env::args().nth(1).ok_or_else(|| io::Error::other("usage: records PAGE"))?;
    let document = parse(decode(fs::read(file)?, None));
    for line in io::stdin().lines() {
        match Schema::parse(&line?) {
            Ok(schema) => println!("{}", schema.records(&document, None).json),
            Err(fault) => println!("{}", serde_json::Value::from(fault)),
        }
    }
    Ok(())
}
