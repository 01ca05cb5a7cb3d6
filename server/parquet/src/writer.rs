//! Turns rows into Parquet's row groups. A group is encoded in memory, so that any thread can do it.

use anyhow::Result;
use bytes::Bytes;
use parquet::basic::{Compression, Type};
use parquet::column::writer::{ColumnCloseResult, ColumnWriter, get_column_writer};
use parquet::data_type::ByteArray;
use parquet::file::properties::{WriterProperties, WriterPropertiesPtr};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};
use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

/// As in DuckDB's own files.
pub const GROUP_ROWS: usize = 122_880;
/// A group of long texts ends sooner.
const GROUP_TEXT_BYTES: usize = 16 << 20;
const BATCH_ROWS: usize = 1024;

pub enum Cell<'a> {
    Int(Option<i64>),
    Real(Option<f64>),
    Text(Option<&'a str>),
}

/// A table's columns, behind a first one that holds the capture's id.
pub struct Schema<'a> {
    capture_id: &'a str,
    descriptor: SchemaDescriptor,
    properties: WriterPropertiesPtr,
}

impl<'a> Schema<'a> {
    /// `columns` is like `ts int, name text`.
    pub fn new(capture_id: &'a str, columns: &str) -> Result<Self> {
        let field = |(name, kind)| match kind {
            "text" => format!("optional binary {name} (STRING);"),
            "time" => format!("optional int64 {name} (TIMESTAMP(MILLIS, true));"),
            "real" => format!("optional double {name};"),
            _ => format!("optional int64 {name};"),
        };
        let columns = ["capture_id text"].into_iter().chain(columns.split(", "));
        let fields: String = columns.filter_map(|column| column.split_once(' ')).map(field).collect();
        let message = parse_message_type(&format!("message rows {{ {fields} }}"))?;
        let descriptor = SchemaDescriptor::new(Arc::new(message));
        let mut properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
        // Times and ids hardly repeat, and looking each one up would double the time of an export.
        for column in descriptor.columns().iter().filter(|column| column.physical_type() != Type::BYTE_ARRAY)
        {
            properties = properties.set_column_dictionary_enabled(column.path().clone(), false);
        }
        Ok(Self { capture_id, descriptor, properties: Arc::new(properties.build()) })
    }

    pub fn begin(&self, file: File) -> Result<SerializedFileWriter<File>> {
        Ok(SerializedFileWriter::new(file, self.descriptor.root_schema_ptr(), self.properties.clone())?)
    }

    /// Gives `take` each group of the rows that `fill` adds.
    pub fn encode(
        &self,
        fill: impl FnOnce(&mut Rows) -> Result<()>,
        take: &mut dyn FnMut(Group) -> Result<()>,
    ) -> Result<()> {
        let columns = self.descriptor.columns().iter().map(|_| Column::default()).collect();
        let mut rows = Rows { schema: self, columns, text: Vec::new(), take };
        fill(&mut rows)?;
        rows.end_group()
    }
}

#[derive(Default)]
struct Column {
    ints: Vec<i64>,
    reals: Vec<f64>,
    /// Places in `Rows::text`.
    texts: Vec<Range<usize>>,
    is_present: Vec<i16>,
}

impl Column {
    #[inline(always)]
    fn push(&mut self, cell: Cell, text: &mut Vec<u8>) {
        let pushed = match cell {
            Cell::Int(value) => value.map(|value| self.ints.push(value)),
            Cell::Real(value) => value.filter(|value| !value.is_nan()).map(|value| self.reals.push(value)),
            Cell::Text(value) => value.map(|value| self.push_text(value.as_bytes(), text)),
        };
        self.is_present.push(pushed.is_some().into());
    }

    fn push_text(&mut self, value: &[u8], text: &mut Vec<u8>) {
        let same = self.texts.last().cloned().filter(|last| text[last.clone()] == *value);
        self.texts.push(same.unwrap_or_else(|| {
            text.extend_from_slice(value);
            text.len() - value.len()..text.len()
        }));
    }

    fn write_to(&self, writer: &mut ColumnWriter, text: &Bytes) -> Result<()> {
        let levels = Some(&self.is_present[..]);
        match writer {
            ColumnWriter::Int64ColumnWriter(writer) => _ = writer.write_batch(&self.ints, levels, None)?,
            ColumnWriter::DoubleColumnWriter(writer) => _ = writer.write_batch(&self.reals, levels, None)?,
            ColumnWriter::ByteArrayColumnWriter(writer) => {
                let (mut places, mut values, mut known) = (&self.texts[..], Vec::<ByteArray>::new(), &[][..]);
                for levels in self.is_present.chunks(BATCH_ROWS) {
                    let count = levels.iter().filter(|level| **level > 0).count();
                    let batch = places.split_off(..count).unwrap_or_default();
                    // Most columns of text repeat one value for long.
                    if batch != known {
                        values.clear();
                        values.extend(batch.iter().map(|place| ByteArray::from(text.slice(place.clone()))));
                        known = batch;
                    }
                    writer.write_batch(&values, Some(levels), None)?;
                }
            }
            _ => anyhow::bail!("a column has a type that the schema cannot name"),
        }
        Ok(())
    }

    fn clear(&mut self) {
        self.ints.clear();
        self.reals.clear();
        self.texts.clear();
        self.is_present.clear();
    }
}

pub struct Rows<'a> {
    schema: &'a Schema<'a>,
    columns: Vec<Column>,
    text: Vec<u8>,
    take: &'a mut dyn FnMut(Group) -> Result<()>,
}

impl Rows<'_> {
    #[inline(always)]
    pub fn row<const N: usize>(&mut self, cells: [Cell; N]) -> Result<()> {
        self.columns[0].push(Cell::Text(Some(self.schema.capture_id)), &mut self.text);
        for (column, cell) in self.columns[1..].iter_mut().zip(cells) {
            column.push(cell, &mut self.text);
        }
        let is_full = self.columns[0].is_present.len() >= GROUP_ROWS || self.text.len() >= GROUP_TEXT_BYTES;
        if is_full { self.end_group() } else { Ok(()) }
    }

    fn end_group(&mut self) -> Result<()> {
        if self.columns[0].is_present.is_empty() {
            return Ok(());
        }
        let text = Bytes::from(std::mem::take(&mut self.text));
        let encode = |(column, descriptor): (&mut Column, &ColumnDescPtr)| {
            let mut bytes = TrackedWrite::new(Vec::new());
            let pages = Box::new(SerializedPageWriter::new(&mut bytes));
            let mut writer = get_column_writer(descriptor.clone(), self.schema.properties.clone(), pages);
            column.write_to(&mut writer, &text)?;
            column.clear();
            let description = writer.close()?;
            Ok((Bytes::from(bytes.into_inner()?), description))
        };
        let chunks = self.columns.iter_mut().zip(self.schema.descriptor.columns()).map(encode);
        (self.take)(Group(chunks.collect::<Result<_>>()?))
    }
}

/// The encoded columns of a row group.
pub struct Group(Vec<(Bytes, ColumnCloseResult)>);

impl Group {
    pub fn add_to(self, file: &mut SerializedFileWriter<File>) -> Result<()> {
        let mut group = file.next_row_group()?;
        for (bytes, description) in self.0 {
            group.append_column(&bytes, description)?;
        }
        Ok(group.close().map(drop)?)
    }
}
