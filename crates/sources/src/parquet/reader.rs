//! Walking the row groups of a split.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;
use firesteel_plan::sources::{DataFile, FileRelation, Split};
use firesteel_plan::{Error, Field, Result, Vector};
use parquet::arrow::arrow_reader::ArrowReaderMetadata;

use super::flat::FlatColumn;
use super::footer::{Footer, group_rows, group_start};
use super::general::GeneralColumn;
use super::skipping::{Described, candidate_rows};
use crate::adapt::Adapter;
use crate::errors::damaged;
use crate::handle::Handle;
use crate::scan::{Condition, Decoded, Reader, Rows, Verdict, Window};
use crate::schema::missing_value;

/// Smaller row groups have too few pages for their index to be worth reading.
const ROWS_WORTH_PAGE_SKIPPING: usize = 1000;
const UNBUILT_SETTINGS: [&str; 2] =
    ["spark.sql.parquet.fieldId.read.enabled", "spark.sql.parquet.int96TimestampConversion"];

pub struct ParquetReader {
    relation: Arc<FileRelation>,
    fields: Vec<Field>,
    file: Option<OpenFile>,
    /// The split's row groups that are still to come, each with its first row in the file.
    groups: VecDeque<(usize, u64)>,
    group: Group,
}

/// One column of a row group, as the query wants it.
#[derive(Clone)]
pub struct Wanted {
    pub field: Field,
    pub adapter: Adapter,
}

impl Wanted {
    pub fn adapt(&self, stored: &ArrayRef) -> Result<ArrayRef> {
        self.adapter.adapt(stored, &self.field.data_type, &self.field.name)
    }
}

struct OpenFile {
    identity: Arc<DataFile>,
    handle: Handle,
    footer: Arc<Footer>,
    adapter: Adapter,
    /// For each of the reader's columns, its position in this file.
    roots: Vec<Option<usize>>,
    described: Vec<Option<Described>>,
    general: Option<ArrowReaderMetadata>,
}

#[derive(Default)]
struct Group {
    position: usize,
    first_row: u64,
    rows: usize,
    verdicts: Vec<Verdict>,
    unread: VecDeque<Range<usize>>,
    window: Range<usize>,
    /// Each is opened when it is first needed.
    columns: Vec<Option<Column>>,
}

enum Column {
    Flat(Box<FlatColumn>),
    General(Box<GeneralColumn>),
    Missing(Vector),
}

impl ParquetReader {
    pub fn new(relation: &Arc<FileRelation>, positions: &[usize]) -> Result<Self> {
        if let Some(setting) = UNBUILT_SETTINGS.iter().find(|setting| relation.settings.flag(setting, false)) {
            return Err(Error::not_built(format_args!("the setting {setting}")));
        }
        let fields = positions.iter().map(|at| relation.fields[*at].clone()).collect();
        Ok(Self { relation: relation.clone(), fields, file: None, groups: VecDeque::new(), group: Group::default() })
    }

    fn open_file(&self, file: &Arc<DataFile>) -> Result<OpenFile> {
        let (handle, footer) = (Handle::open(file)?, Footer::of(file)?);
        let adapter = footer.adapter(&self.relation)?;
        let roots = self.fields.iter().map(|field| footer.find(&field.name, &adapter)).collect::<Result<Vec<_>>>()?;
        let describe =
            |(root, field): (&Option<usize>, &Field)| Described::new(&footer, (*root)?, &field.data_type, &adapter);
        let described = roots.iter().zip(&self.fields).map(describe).collect();
        Ok(OpenFile { identity: file.clone(), handle, footer, adapter, roots, described, general: None })
    }
}

impl OpenFile {
    fn group(&self, (position, first_row): (usize, u64), conditions: &[Condition]) -> Group {
        let metadata = self.footer.metadata.row_group(position);
        let summary =
            |at: usize| self.described[at].map(|column| column.chunk(metadata.column(column.leaf))).unwrap_or_default();
        let verdicts: Vec<_> = conditions.iter().map(|condition| condition.judge(&summary)).collect();
        if verdicts.contains(&Verdict::Never) {
            return Group::default();
        }
        let rows = group_rows(metadata);
        let is_open = |(condition, verdict): (_, &Verdict)| {
            (*verdict == Verdict::Maybe && !matches!(condition, &Condition::Unknown)).then_some(condition)
        };
        let undecided: Vec<_> = conditions.iter().zip(&verdicts).filter_map(is_open).collect();
        let index =
            (rows >= ROWS_WORTH_PAGE_SKIPPING && !undecided.is_empty()).then(|| self.footer.page_index(&self.handle));
        let unread =
            match index.flatten().and_then(|index| candidate_rows(index, position, &self.described, &undecided)) {
                Some(ranges) => ranges.into(),
                None => (rows > 0).then_some(0..rows).into_iter().collect(),
            };
        let columns = self.roots.iter().map(|_| None).collect();
        Group { position, first_row, rows, verdicts, unread, window: 0..0, columns }
    }

    fn column(&mut self, group: &Group, at: usize, field: &Field, relation: &FileRelation) -> Result<Column> {
        let Some(root) = self.roots[at] else { return Ok(Column::Missing(missing_value(field, &relation.settings)?)) };
        let wanted = Wanted { field: field.clone(), adapter: self.adapter.clone() };
        let stored = self.footer.schema.field(root).data_type();
        let chunk =
            self.footer.flat_leaves[root].map(|leaf| self.footer.metadata.row_group(group.position).column(leaf));
        if let Some(chunk) = chunk.filter(|chunk| FlatColumn::can_read(chunk, stored)) {
            let column = FlatColumn::new(self.handle.clone(), chunk, stored, wanted);
            return Ok(Column::Flat(Box::new(column)));
        }
        let metadata = self.general.take().map_or_else(|| GeneralColumn::metadata(&self.footer), Ok)?;
        let metadata = self.general.insert(metadata);
        let column =
            GeneralColumn::new(self.handle.clone(), metadata, (group.position, root), group.window.start, wanted)?;
        Ok(Column::General(Box::new(column)))
    }
}

impl Reader for ParquetReader {
    fn open(&mut self, split: &Split) -> Result<()> {
        self.groups.clear();
        self.group = Group::default();
        let same = self.file.take().filter(|file| Arc::ptr_eq(&file.identity, &split.file));
        let file = same.map_or_else(|| self.open_file(&split.file), Ok)?;
        let mut first_row = 0u64;
        for (position, group) in file.footer.metadata.row_groups().iter().enumerate() {
            if group_start(group) >= split.file.size {
                return Err(damaged("A row group starts after its end."));
            }
            self.groups.extend(split.range.contains(&group_start(group)).then_some((position, first_row)));
            first_row = first_row.saturating_add(group_rows(group) as u64);
        }
        self.file = Some(file);
        Ok(())
    }

    fn advance(&mut self, wanted: usize, conditions: &[Condition]) -> Result<Option<Window>> {
        loop {
            let group = &mut self.group;
            if let Some(range) = group.unread.pop_front() {
                group.window = range.start..range.end.min(range.start.saturating_add(wanted));
                if group.window.end < range.end {
                    group.unread.push_front(group.window.end..range.end);
                }
                let first_row = group.first_row.saturating_add(range.start as u64);
                return Ok(Some(Window { rows: group.window.len(), first_row, group_rows: group.rows }));
            }
            let Some((file, next)) = self.file.as_ref().zip(self.groups.pop_front()) else { return Ok(None) };
            self.group = file.group(next, conditions);
        }
    }

    fn is_settled(&self, condition: usize) -> bool {
        self.group.verdicts[condition] == Verdict::Always
    }

    fn column(&mut self, at: usize, rows: Rows) -> Result<Decoded> {
        let column = match (self.group.columns[at].take(), &mut self.file) {
            (Some(column), _) => column,
            (None, Some(file)) => file.column(&self.group, at, &self.fields[at], &self.relation)?,
            (None, None) => return Err(Error::internal("A Parquet file was read before it was opened.")),
        };
        let window = self.group.window.clone();
        match self.group.columns[at].insert(column) {
            Column::Flat(column) => column.read(window, rows),
            Column::General(column) => rows.of(&column.read(window)?).map(Decoded::Values),
            Column::Missing(value) => value.to_array(rows.count()).map(Decoded::Values),
        }
    }
}
