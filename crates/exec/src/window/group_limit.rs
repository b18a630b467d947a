//! Drops, before a window's sort, rows that cannot be among the first of their partition.

use std::collections::BinaryHeap;

use arrow::array::BooleanArray;
use arrow::compute::SortOptions;
use arrow::row::{RowConverter, SortField};
use firesteel_plan::logical::GroupLimit;
use firesteel_plan::{Batch, Result, SortKey};

use crate::expressions::Projector;
use crate::keys::{Grouper, comparison_keys};
use crate::node::{self, Node};

/// Bounds the keys that a task remembers. Forgetting them only lets more rows through.
const MAX_KEPT_KEYS: usize = 1 << 18;

struct Leaders {
    /// The partition keys and then the order keys.
    keys: Projector,
    partition_keys: usize,
    grouper: Grouper,
    converter: RowConverter,
    /// For each partition, the order keys of its first rows so far, with the last on top.
    firsts: Vec<BinaryHeap<Box<[u8]>>>,
    rows: usize,
}

impl Leaders {
    fn filter(&mut self, batch: &Batch) -> Result<Batch> {
        if self.firsts.len() * self.rows > MAX_KEPT_KEYS {
            self.grouper.clear();
            self.firsts.clear();
        }
        let keys = self.keys.project(batch)?;
        let (partition, order) = keys.columns.split_at(self.partition_keys);
        let ids =
            if partition.is_empty() { vec![0; batch.rows] } else { self.grouper.insert(partition, batch.rows).ids };
        self.firsts.resize_with(self.grouper.len().max(1), BinaryHeap::new);
        let order = self.converter.convert_columns(order)?;
        let passes =
            ids.iter().zip(&order).map(|(id, key)| admit(&mut self.firsts[*id as usize], key.data(), self.rows));
        batch.filter(&BooleanArray::from(passes.collect::<Vec<_>>()))
    }
}

/// Whether fewer than `rows` of the keys so far come strictly before `key`.
fn admit(firsts: &mut BinaryHeap<Box<[u8]>>, key: &[u8], rows: usize) -> bool {
    if firsts.len() < rows {
        firsts.push(key.into());
        return true;
    }
    let Some(mut last) = firsts.peek_mut() else { return false };
    let order = key.cmp(&last);
    if order.is_lt() {
        *last = key.into();
    }
    order.is_le()
}

pub fn group_limit(input: Node, limit: GroupLimit) -> Node {
    let output = input.output.clone();
    let keys = comparison_keys(&input.context, limit.partition.iter().chain(limit.order.iter().map(|key| &key.expr)));
    input.then(&output, move |input, partition| {
        let (partition_keys, order_keys) = keys.split_at(limit.partition.len());
        let fields = order_keys.iter().zip(&limit.order).map(|(key, SortKey { direction, .. })| {
            let options = SortOptions { descending: direction.descending, nulls_first: direction.nulls_first };
            SortField::new_with_options(key.data_type().to_arrow(), options)
        });
        let mut leaders = Leaders {
            keys: Projector::new(&keys, input, partition)?,
            partition_keys: partition_keys.len(),
            grouper: Grouper::new(partition_keys),
            converter: RowConverter::new(fields.collect())?,
            firsts: Vec::new(),
            rows: limit.rows as usize,
        };
        Ok(node::map(input.open(partition)?, move |batch| leaders.filter(&batch)))
    })
}
