//! The lines of physical plans.

use itertools::Itertools;

use super::Tree;
use super::logical::{bracketed, range_label, trailing, window_label};
use crate::expr::Comparison;
use crate::logical::Partitioning;
use crate::physical::{AggregateMode, ExchangeOrigin, FileScan, HashAggregate, JoinExec};
use crate::{Column, Expr, Op, Operator, PhysicalPlan};

impl Tree for PhysicalPlan {
    fn label(&self) -> String {
        let name = self.name();
        match &self.operator {
            Operator::OneRow => format!("{name}[]"),
            Operator::FileScan(scan) => {
                let properties = scan_properties(scan).into_iter().map(|(key, value)| format!("{key}: {value}"));
                let columns = scan.columns.iter().map(|(column, _)| column).format(",");
                format!("File{name}[{columns}] {}", properties.format(", "))
            }
            Operator::HashAggregate(aggregate) => {
                let (keys, functions) = (aggregate.keys.iter().map(|key| &key.expr), functions(aggregate));
                let output = bracketed(&self.output);
                format!("{name}(keys={}, functions={}, output={output})", bracketed(keys), bracketed(functions))
            }
            Operator::TakeOrdered { keys, limit } => {
                format!(
                    "{name}(limit={limit}, orderBy={}, output=[{}])",
                    bracketed(keys),
                    self.output.iter().format(",")
                )
            }
            _ => format!("{name} {}", self.arguments()).trim_end().to_owned(),
        }
    }

    fn children(&self) -> Vec<&Self> {
        self.inputs.iter().collect()
    }

    fn inner_trees(&self) -> Vec<&Self> {
        self.subqueries.iter().map(|(_, plan)| plan).collect()
    }
}

impl PhysicalPlan {
    /// Spark's name for the operator.
    pub fn name(&self) -> String {
        let name = match &self.operator {
            Operator::FileScan(FileScan { relation, .. }) => {
                return format!("Scan {} {}", relation.format, relation.table.as_deref().unwrap_or_default());
            }
            Operator::OneRow => "Scan OneRowRelation",
            Operator::LocalTableScan(relation) if relation.is_cached => "InMemoryTableScan",
            Operator::LocalTableScan(_) => "LocalTableScan",
            Operator::Range(_) => "Range",
            Operator::Project(_) => "Project",
            Operator::Filter(_) => "Filter",
            Operator::HashAggregate(_) => "HashAggregate",
            Operator::Join(join) if join.keys.is_empty() => "BroadcastNestedLoopJoin",
            Operator::Join(_) => "BroadcastHashJoin",
            Operator::Exchange(..) => "Exchange",
            Operator::BroadcastExchange => "BroadcastExchange",
            Operator::Coalesce => "Coalesce",
            Operator::Sort { .. } => "Sort",
            Operator::TakeOrdered { .. } => "TakeOrderedAndProject",
            Operator::LocalLimit(_) => "LocalLimit",
            Operator::GlobalLimit { .. } => "CollectLimit",
            Operator::Tail(_) => "CollectTail",
            Operator::Window(_) => "Window",
            Operator::WindowGroupLimit(_) => "WindowGroupLimit",
            Operator::Union => "Union",
            Operator::Expand(_) => "Expand",
            Operator::Generate(_) => "Generate",
            Operator::Sample(_) => "Sample",
            Operator::Shared(_) => "Shared",
            Operator::UnionLoop(_) => "UnionLoop",
            Operator::UnionLoopRef(_) => "UnionLoopRef",
            Operator::WriteFiles(_) => "WriteFiles",
        };
        name.to_owned()
    }

    /// What follows the name on the operator's line.
    fn arguments(&self) -> String {
        let after_name = |label: String| label.split_once(' ').map(|(_, rest)| rest.to_owned()).unwrap_or_default();
        match &self.operator {
            Operator::LocalTableScan(relation) if relation.data().rows == 0 && !relation.is_cached => {
                format!("<empty>, {}", bracketed(&self.output))
            }
            Operator::LocalTableScan(_) => bracketed(&self.output),
            Operator::Range(range) => after_name(range_label(range, Some(self.partitions))),
            Operator::Project(list) if !list.is_empty() => bracketed(list),
            Operator::Filter(condition) => condition.to_string(),
            Operator::Join(join) => join_arguments(join),
            Operator::Exchange(partitioning, origin) => {
                format!("{}, [plan_id={}]", exchange_arguments(partitioning, *origin, self.partitions), self.height())
            }
            Operator::Coalesce => self.partitions.to_string(),
            Operator::Sort { keys, global } => format!("{}, {global}, 0", bracketed(keys)),
            Operator::TakeOrdered { keys, limit } => format!("{limit}, {}", bracketed(keys)),
            Operator::LocalLimit(rows) | Operator::Tail(rows) => rows.to_string(),
            Operator::GlobalLimit { offset, limit } => {
                let end = limit.map_or(-1, |limit| i128::from(limit) + i128::from(*offset));
                format!("{end}{}", trailing((*offset > 0).then_some(offset)))
            }
            Operator::Window(list) => after_name(window_label(list)),
            Operator::WindowGroupLimit(limit) => after_name(limit.to_string()) + ", Partial",
            Operator::Expand(expand) => after_name(expand.to_string()),
            Operator::Generate(generate) => {
                let kept = bracketed(self.output.iter().filter(|column| !generate.output.contains(column)));
                format!("{}, {kept}, {}, {}", generate.generator, generate.outer, bracketed(&generate.output))
            }
            Operator::Sample(sample) => after_name(sample.to_string()),
            Operator::Shared(id) | Operator::UnionLoopRef(id) => format!("{}, {}", id.0, bracketed(&self.output)),
            Operator::UnionLoop(repeated) => format!("{}, {}", repeated.id.0, bracketed(&self.output)),
            _ => String::new(),
        }
    }

    /// The number of operators on the path down through first inputs.
    fn height(&self) -> usize {
        std::iter::successors(Some(self), |plan| plan.inputs.first()).count()
    }

    /// The lines that describe the operator in EXPLAIN FORMATTED.
    pub fn details(&self) -> Vec<String> {
        let output = counted("Output", &self.output);
        let input = || counted("Input", self.inputs.iter().flat_map(|input| &input.output));
        match &self.operator {
            Operator::OneRow => vec![output],
            Operator::FileScan(scan) => {
                let shown = |(key, value): &(&str, String)| !matches!(*key, "DataFilters" | "Format") && value != "[]";
                let properties = scan_properties(scan).into_iter().filter(shown);
                std::iter::once(output).chain(properties.map(|(key, value)| format!("{key}: {value}"))).collect()
            }
            Operator::Project(list) => vec![counted("Output", list), input()],
            Operator::Filter(condition) => vec![input(), format!("Condition : {condition}")],
            Operator::HashAggregate(aggregate) => vec![
                input(),
                counted("Keys", &aggregate.keys),
                counted("Functions", functions(aggregate)),
                counted("Aggregate Attributes", aggregate.calls.iter().map(|call| &call.column)),
                match aggregate.mode {
                    AggregateMode::Partial => counted("Results", &self.output),
                    _ => counted("Results", &aggregate.results),
                },
            ],
            Operator::Join(join) => vec![
                counted("Left keys", join.keys.iter().map(|key| &key.left)),
                counted("Right keys", join.keys.iter().map(|key| &key.right)),
                format!("Join type: {}", join.join_type),
                format!("Join condition: {}", join.condition.as_ref().map_or("None".to_owned(), Expr::to_string)),
            ],
            Operator::Range(_) => vec![output, format!("Arguments: {}", self.label())],
            _ => {
                let arguments = Some(self.arguments()).filter(|arguments| !arguments.is_empty());
                let columns = if self.inputs.is_empty() { output } else { input() };
                std::iter::once(columns).chain(arguments.map(|arguments| format!("Arguments: {arguments}"))).collect()
            }
        }
    }
}

/// `Title [2]: [a, b]`.
fn counted<T: std::fmt::Display>(title: &str, items: impl IntoIterator<Item = T>) -> String {
    match items.into_iter().collect_vec().as_slice() {
        [] => format!("{title}: []"),
        items => format!("{title} [{}]: {}", items.len(), bracketed(items)),
    }
}

fn functions(aggregate: &HashAggregate) -> impl Iterator<Item = String> {
    let prefix = if aggregate.mode == AggregateMode::Partial { "partial_" } else { "" };
    aggregate.calls.iter().map(move |call| format!("{prefix}{}", call.expr))
}

fn join_arguments(join: &JoinExec) -> String {
    let side = if join.build_left { "BuildLeft" } else { "BuildRight" };
    let condition = trailing(join.condition.as_ref());
    if join.keys.is_empty() {
        return format!("{side}, {}{condition}", join.join_type);
    }
    let left = bracketed(join.keys.iter().map(|key| &key.left));
    let right = bracketed(join.keys.iter().map(|key| &key.right));
    let filters = join.runtime_filters.iter().map(|(id, _)| format!("filter#{}", id.0));
    let filters = trailing((!join.runtime_filters.is_empty()).then(|| format!("publishes {}", bracketed(filters))));
    format!("{left}, {right}, {}, {side}{condition}, {}{filters}", join.join_type, join.null_aware)
}

fn exchange_arguments(partitioning: &Partitioning, origin: ExchangeOrigin, partitions: usize) -> String {
    let (scheme, count) = match partitioning {
        Partitioning::Single => ("SinglePartition".to_owned(), &Some(1)),
        Partitioning::RoundRobin(count) => (format!("RoundRobinPartitioning({})", count.unwrap_or(partitions)), count),
        Partitioning::ById(id, count) => (format!("shufflepartitionidpassthrough({id}, {count})"), &Some(*count)),
        Partitioning::Hash(keys, count) => {
            (format!("hashpartitioning({}, {})", keys.iter().format(", "), count.unwrap_or(partitions)), count)
        }
        Partitioning::Range(keys, count) => {
            (format!("rangepartitioning({}, {})", keys.iter().format(", "), count.unwrap_or(partitions)), count)
        }
    };
    let origin = match (origin, count) {
        (ExchangeOrigin::Requirement, _) => "ENSURE_REQUIREMENTS",
        (ExchangeOrigin::User, Some(_)) => "REPARTITION_BY_NUM",
        (ExchangeOrigin::User, None) => "REPARTITION_BY_COL",
    };
    format!("{scheme}, {origin}")
}

fn scan_properties(scan: &FileScan) -> Vec<(&'static str, String)> {
    let relation = &scan.relation;
    let stored = relation.fields.len() - relation.partition_columns;
    let schema = scan.columns.iter().filter(|(_, position)| *position < stored);
    let schema = schema.map(|(column, _)| format!("{}:{}", column.name, column.data_type));
    let paths =
        relation.paths.iter().map(|path| if path.starts_with('/') { format!("file:{path}") } else { path.clone() });
    let format = if relation.format == "parquet" { "Parquet".to_owned() } else { relation.format.to_uppercase() };
    let mut properties = vec![
        ("Batched", matches!(relation.format.as_str(), "parquet" | "orc").to_string()),
        ("DataFilters", bracketed(&scan.data_filters)),
        ("Format", format),
        ("Location", format!("InMemoryFileIndex({} paths){}", relation.paths.len(), bracketed(paths))),
        ("PartitionFilters", bracketed(&scan.partition_filters)),
        ("PushedFilters", bracketed(scan.data_filters.iter().filter_map(source_filter))),
        ("ReadSchema", format!("struct<{}>", schema.format(","))),
    ];
    let runtime_filters = scan.runtime_filters.iter().filter_map(|(id, tested)| {
        let (column, _): &(Column, usize) = scan.columns.iter().find(|(column, _)| column.id == *tested)?;
        Some(format!("{column} IN filter#{}", id.0))
    });
    properties.extend((!scan.runtime_filters.is_empty()).then(|| ("RuntimeFilters", bracketed(runtime_filters))));
    properties
}

/// A condition in the notation of Spark's data source filters, if it has one.
fn source_filter(condition: &Expr) -> Option<String> {
    let name = |expr: &Expr| Some(expr.as_column()?.name.to_string());
    let value = |expr: &Expr| expr.as_literal().map(|_| expr.to_string());
    let nested = |expr: &Expr| crate::deep(|| source_filter(expr));
    match condition.parts() {
        (Op::IsNull, [column]) => Some(format!("IsNull({})", name(column)?)),
        (Op::IsNotNull, [column]) => Some(format!("IsNotNull({})", name(column)?)),
        (Op::Not, [inner]) => Some(format!("Not({})", nested(inner)?)),
        (op @ (Op::And | Op::Or), [first, rest @ ..]) => {
            rest.iter().try_fold(nested(first)?, |left, right| Some(format!("{op:?}({left},{})", nested(right)?)))
        }
        (Op::Compare(comparison), [left, right]) if left.as_literal().is_some() && right.as_column().is_some() => {
            source_filter(&right.compare(comparison.flipped(), left))
        }
        (Op::Compare(comparison), [column, literal]) => {
            let kind = match comparison {
                Comparison::Equal => "EqualTo",
                Comparison::NullSafeEqual => "EqualNullSafe",
                Comparison::Less => "LessThan",
                Comparison::LessOrEqual => "LessThanOrEqual",
                Comparison::Greater => "GreaterThan",
                Comparison::GreaterOrEqual => "GreaterThanOrEqual",
            };
            Some(format!("{kind}({},{})", name(column)?, value(literal)?))
        }
        (Op::In, [column, values @ ..]) => {
            let values: Vec<String> = values.iter().map(value).collect::<Option<_>>()?;
            Some(format!("In({}, [{}])", name(column)?, values.join(",")))
        }
        (Op::Call(callee), [column, literal]) => {
            let mut kinds = ["StartsWith", "EndsWith", "Contains"].into_iter();
            let kind = kinds.find(|kind| kind.eq_ignore_ascii_case(callee.function.name().trim_start_matches('$')))?;
            Some(format!("String{kind}({},{})", name(column)?, value(literal)?))
        }
        _ => None,
    }
}
