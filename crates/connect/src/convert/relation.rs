//! Relations.

use std::sync::Arc;

use bytes::Bytes;
use firesteel_plan::logical::JoinType;
use firesteel_plan::sources::ReadRequest;
use firesteel_plan::{Error, LocalRelation, Result, Value, error};
use firesteel_proto::aggregate::GroupType;
use firesteel_proto::expression::ExprType;
use firesteel_proto::read::ReadType;
use firesteel_proto::relation::RelType;
use firesteel_proto::set_operation::SetOpType;
use firesteel_proto::{self as proto, join};
use firesteel_session::{AsOfJoin, DataFrame, NearestJoin, Show};
use firesteel_syntax::tree::{Grouping, JoinCriteria, Pivot, Sample, Unpivot, UnpivotColumns};
use firesteel_syntax::{Kind, Query, Step, Term};

use super::{Converter, Observation, idents, lower_keys};
use crate::failure::{decode, invalid, required};

impl Converter<'_> {
    pub(super) fn convert_relation(&mut self, kind: RelType, plan_id: Option<i64>) -> Result<Query> {
        use RelType as R;
        Ok(match kind {
            R::Read(read) => self.read(read)?,
            R::Sql(sql) => self.sql(&sql, &[]).map_err(|error| error.in_sql(&sql.query))?.into(),
            R::WithRelations(with) => self.with_relations(&with)?,
            R::LocalRelation(rows) => self.inline_rows(rows)?,
            R::CachedLocalRelation(rows) => self.uploaded_rows(&rows.hash)?,
            R::ChunkedCachedLocalRelation(rows) => self.uploaded_chunks(&rows)?,
            R::CachedRemoteRelation(stored) => {
                let plan = self.client.stored.lock().get(&stored.relation_id).cloned();
                required(plan, "checkpoint with that id")?.into()
            }
            R::Range(range) => {
                let partitions = range.num_partitions.map(count).transpose()?;
                self.spark.range_by(range.start(), range.end, range.step, partitions)?.query()
            }
            R::UnresolvedTableValuedFunction(call) => Query::leaf(Step::TableFunction {
                name: self.name(&call.function_name)?,
                args: self.terms(&call.arguments)?,
            }),
            R::Project(project) if project.input.is_empty() => {
                Query::leaf(Step::OneRow).then(Step::Project(self.terms(&project.expressions)?))
            }
            R::Project(project) => {
                self.relation(&project.input)?.then(Step::Project(self.terms(&project.expressions)?))
            }
            R::Filter(filter) => self.relation(&filter.input)?.then(Step::Filter(self.term(&filter.condition)?)),
            R::Join(join) => self.join(&join)?,
            R::LateralJoin(join) => {
                let (join_type, condition) = (join_type(join.join_type()), self.optional_term(&join.join_condition)?);
                self.pair(Step::LateralJoin { join_type, condition }, &join.left, &join.right)?
            }
            R::SetOp(operation) => self.set_operation(&operation)?,
            R::Sort(sort) => self.sort(&sort)?,
            R::Limit(limit) => self.relation(&limit.input)?.limit(Term::literal(limit.limit)),
            R::Offset(offset) => self.relation(&offset.input)?.then(Step::Offset(Term::literal(offset.offset))),
            R::Tail(tail) => self.relation(&tail.input)?.then(Step::Tail(Term::literal(tail.limit))),
            R::Aggregate(aggregate) => self.aggregate(aggregate)?,
            R::Sample(sample) => self.sample(&sample)?,
            R::Deduplicate(deduplicate) if deduplicate.within_watermark() => return Err(Error::not_built("streaming")),
            R::Deduplicate(deduplicate) => {
                let keys = (!deduplicate.all_columns_as_keys()).then(|| idents(&deduplicate.column_names));
                self.relation(&deduplicate.input)?.then(Step::Deduplicate(keys))
            }
            R::SubqueryAlias(alias) => {
                let name = [idents(&alias.qualifier), vec![alias.alias.into()]].concat();
                self.relation(&alias.input)?.then(Step::Alias(name))
            }
            R::Repartition(by) => self
                .relation(&by.input)?
                .then(Step::Repartition { count: count(by.num_partitions)?, shuffle: by.shuffle() }),
            R::RepartitionByExpression(by) => self.repartition_by(&by)?,
            R::ToDf(names) => self.relation(&names.input)?.then(Step::ToDf(idents(&names.column_names))),
            R::ToSchema(to) => self.relation(&to.input)?.then(Step::ToSchema(self.fields(self.data_type(&to.schema)?))),
            R::WithColumnsRenamed(renamed) => {
                let listed = renamed.renames.into_iter().map(|rename| (rename.col_name, rename.new_col_name));
                let pairs = listed.chain(renamed.rename_columns_map).map(|(old, new)| (old.into(), new.into()));
                self.relation(&renamed.input)?.then(Step::Rename(pairs.collect()))
            }
            R::WithColumns(with) => {
                let aliases = with.aliases.iter().map(|alias| self.alias(alias)).collect::<Result<_>>()?;
                self.relation(&with.input)?.then(Step::WithColumns(aliases))
            }
            R::Drop(drop) => {
                let (columns, names) = (self.terms(&drop.columns)?, idents(&drop.column_names));
                self.relation(&drop.input)?.then(Step::Drop { columns, names })
            }
            R::Hint(hint) => self.hint(&hint)?,
            R::Unpivot(unpivot) => self.unpivot(unpivot)?,
            R::CollectMetrics(observe) => self.observe(observe, plan_id)?,
            // Without a stream, a watermark has nothing to do.
            R::WithWatermark(watermark) => self.frame(&watermark.input)?.select([Term::star()]).query(),
            R::MapPartitions(map) => self.map_partitions(&map)?,
            R::GroupMap(map) => self.map_groups(&map)?,
            R::CoGroupMap(map) => self.map_cogroups(&map)?,
            R::CommonInlineUserDefinedTableFunction(call) => self.python_table_function(&call)?,
            R::Catalog(catalog) => {
                self.effects += 1;
                self.catalog(required(catalog.cat_type, "catalog call")?, plan_id)?
            }
            other => self.derived(other)?.query(),
        })
    }

    /// The relations that `DataFrame` builds out of others, given their schemas.
    fn derived(&mut self, kind: RelType) -> Result<DataFrame> {
        use RelType as R;
        match kind {
            R::FillNa(fill) => match &self.literals(&fill.values)?[..] {
                [value] => self.frame(&fill.input)?.fill_na(value, &fill.cols),
                values => self.frame(&fill.input)?.fill_na_each(&fill.cols, values),
            },
            R::DropNa(drop) => self.frame(&drop.input)?.drop_na(drop.min_non_nulls, &drop.cols),
            R::Replace(replace) => {
                let pairs = replace.replacements.iter();
                let pairs = pairs.map(|pair| Ok((self.literal(&pair.old_value)?, self.literal(&pair.new_value)?)));
                let pairs = pairs.collect::<Result<Vec<_>>>()?;
                self.frame(&replace.input)?.replace(&pairs, &replace.cols)
            }
            R::Summary(summary) => self.frame(&summary.input)?.summary(&summary.statistics),
            R::Describe(describe) => self.frame(&describe.input)?.describe(&describe.cols),
            R::Cov(cov) => self.frame(&cov.input)?.cov(&cov.col1, &cov.col2),
            R::Corr(corr) => self.frame(&corr.input)?.corr(&corr.col1, &corr.col2),
            R::ApproxQuantile(ask) => {
                self.frame(&ask.input)?.approx_quantile(&ask.cols, &ask.probabilities, ask.relative_error)
            }
            R::SampleBy(sample) => {
                let fractions = sample.fractions.iter().map(|it| Ok((self.literal(&it.stratum)?, it.fraction)));
                let fractions = fractions.collect::<Result<Vec<_>>>()?;
                self.frame(&sample.input)?.sample_by(self.term(&sample.col)?, &fractions, sample.seed)
            }
            R::AsOfJoin(join) => self.as_of_join(join),
            R::NearestByJoin(join) => self.nearest_join(join),
            other => {
                self.effects += 1;
                self.computed(other)
            }
        }
    }

    /// The relations for which a query has to run first.
    fn computed(&mut self, kind: RelType) -> Result<DataFrame> {
        use RelType as R;
        let spark = self.spark;
        let text =
            |name: &str, text: String| Ok(spark.create_data_frame(LocalRelation::from_tuples(&[name], [(text,)])?));
        let style = |rows: i32, truncate: i32, vertical| Show {
            rows: rows.max(0) as usize,
            truncate: truncate.max(0) as usize,
            vertical,
        };
        match kind {
            R::ShowString(show) => text(
                "show_string",
                self.frame(&show.input)?.show_string(style(show.num_rows, show.truncate, show.vertical))?,
            ),
            R::HtmlString(show) => {
                text("html_string", self.frame(&show.input)?.html_string(style(show.num_rows, show.truncate, false))?)
            }
            R::Crosstab(table) => self.frame(&table.input)?.crosstab(&table.col1, &table.col2),
            R::FreqItems(items) => self.frame(&items.input)?.freq_items(&items.cols, items.support.unwrap_or(0.01)),
            R::Transpose(transpose) => self.frame(&transpose.input)?.transpose(&self.terms(&transpose.index_columns)?),
            R::Parse(parse) => self.parse_column(parse),
            R::Zip(zip) => self.frame(&zip.left)?.zip(&self.frame(&zip.right)?),
            R::ApplyInPandasWithState(_) => Err(Error::not_built("streaming")),
            R::RelationChanges(_) => Err(Error::not_built("change feeds")),
            R::CommonInlineUserDefinedDataSource(_) => Err(Error::not_built("Python data sources")),
            R::MlRelation(_) => Err(Error::not_built("Spark ML")),
            _ => Err(Error::not_built("JVM extensions")),
        }
    }

    fn read(&self, read: proto::Read) -> Result<Query> {
        if read.is_streaming {
            return Err(Error::not_built("streaming"));
        }
        Ok(Query::leaf(match required(read.read_type, "source")? {
            ReadType::NamedTable(table) => {
                Step::Table { name: self.name(&table.unparsed_identifier)?, options: lower_keys(table.options) }
            }
            ReadType::DataSource(source) => {
                let schema = source.schema.as_deref().filter(|schema| !schema.is_empty());
                let schema = schema.map(|schema| self.parse_type(schema)).transpose()?.map(|it| self.fields(it));
                let format = source.format.or_else(|| self.spark.conf("spark.sql.sources.default")).unwrap_or_default();
                let (paths, options) = (source.paths, lower_keys(source.options));
                Step::Read(Arc::new(ReadRequest { format, paths, options, schema, ..Default::default() }))
            }
        }))
    }

    fn pair(&mut self, step: Step, left: &Bytes, right: &Bytes) -> Result<Query> {
        Ok(Query::new(step, vec![self.relation(left)?, self.relation(right)?]))
    }

    fn join(&mut self, join: &proto::Join) -> Result<Query> {
        if join.join_data_type.is_some() {
            return Err(Error::not_built("joinWith"));
        }
        let criteria = match self.optional_term(&join.join_condition)? {
            Some(condition) => JoinCriteria::On(condition),
            None if join.using_columns.is_empty() => JoinCriteria::None,
            None => JoinCriteria::Using(idents(&join.using_columns)),
        };
        self.pair(Step::Join { join_type: join_type(join.join_type()), criteria }, &join.left, &join.right)
    }

    fn as_of_join(&mut self, join: proto::AsOfJoin) -> Result<DataFrame> {
        let (left, right) = (self.frame(&join.left)?, self.frame(&join.right)?);
        let spec = AsOfJoin {
            keys: [self.term(&join.left_as_of)?, self.term(&join.right_as_of)?],
            condition: self.optional_term(&join.join_expr)?,
            using: idents(&join.using_columns),
            join_type: &join.join_type,
            tolerance: self.optional_term(&join.tolerance)?,
            allows_exact: join.allow_exact_matches,
            direction: &join.direction,
        };
        left.as_of_join(&right, spec)
    }

    fn nearest_join(&mut self, join: proto::NearestByJoin) -> Result<DataFrame> {
        let (left, right) = (self.frame(&join.left)?, self.frame(&join.right)?);
        let (ranking, count) = (self.term(&join.ranking_expression)?, join.num_results);
        left.nearest_join(
            &right,
            NearestJoin { ranking, count, join_type: &join.join_type, direction: &join.direction },
        )
    }

    fn parse_column(&mut self, parse: proto::Parse) -> Result<DataFrame> {
        let format = parse.format().as_str_name().trim_start_matches("PARSE_FORMAT_").to_lowercase();
        let schema = parse.schema.as_ref().map(|schema| self.data_type(schema)).transpose()?;
        self.frame(&parse.input)?.parse(&format, schema, &parse.options)
    }

    fn set_operation(&mut self, operation: &proto::SetOperation) -> Result<Query> {
        let (all, by_name, allow_missing) =
            (operation.is_all(), operation.by_name(), operation.allow_missing_columns());
        let step = match operation.set_op_type() {
            SetOpType::Union => Step::Union { by_name, allow_missing },
            SetOpType::Intersect => Step::Intersect { all },
            SetOpType::Except => Step::Except { all },
            SetOpType::Unspecified => return Err(invalid("a set operation has no kind")),
        };
        let query = self.pair(step, &operation.left_input, &operation.right_input)?;
        Ok(if operation.set_op_type() == SetOpType::Union && !all { query.then(Step::Distinct) } else { query })
    }

    fn sort(&mut self, sort: &proto::Sort) -> Result<Query> {
        let by_ordinal = self.settings.flag("spark.sql.orderByOrdinal", true);
        let mut keys = Vec::new();
        for order in &sort.order {
            let key = self.sort_order(order)?;
            keys.push(match key.args()[0].kind() {
                Kind::Literal(Value::Int(at), firesteel_plan::DataType::Int) if by_ordinal => {
                    key.with_args(vec![Term::leaf(Kind::Ordinal(*at))])
                }
                _ => key,
            });
        }
        Ok(self.relation(&sort.input)?.then(Step::Sort { keys, global: sort.is_global() }))
    }

    fn aggregate(&mut self, aggregate: proto::Aggregate) -> Result<Query> {
        let input = self.frame(&aggregate.input)?;
        let (keys, aggregates) =
            (self.terms(&aggregate.grouping_expressions)?, self.terms(&aggregate.aggregate_expressions)?);
        let grouped = match aggregate.group_type() {
            GroupType::Groupby | GroupType::Unspecified => input.group_by(keys),
            GroupType::Rollup => input.group_by(keys).subtotals(Grouping::Rollup),
            GroupType::Cube => input.group_by(keys).subtotals(Grouping::Cube),
            GroupType::GroupingSets => {
                let sets = aggregate.grouping_sets.iter().map(|set| self.terms(&set.grouping_set));
                input.group_by(keys).grouping_sets(sets.collect::<Result<_>>()?)
            }
            GroupType::Pivot => {
                let pivot = required(aggregate.pivot, "pivot column")?;
                let (column, values) = (self.term(&pivot.col)?, self.literals(&pivot.values)?);
                return Ok(input.query().then(Step::Pivot(Pivot { grouping: Some(keys), column, values, aggregates })));
            }
        };
        Ok(grouped.agg(aggregates).query())
    }

    fn sample(&mut self, sample: &proto::Sample) -> Result<Query> {
        const ROUNDING: f64 = 1e-6;
        let fraction = sample.upper_bound - sample.lower_bound;
        if !(-ROUNDING..=if sample.with_replacement() { f64::MAX } else { 1.0 + ROUNDING }).contains(&fraction) {
            return Err(error!(IllegalArgument, "", "A sample cannot have {fraction} of the rows."));
        }
        let input = self.frame(&sample.input)?;
        let input = if sample.deterministic_order { input.in_repeatable_order()? } else { input };
        let (lower, upper, with_replacement) = (sample.lower_bound, sample.upper_bound, sample.with_replacement());
        Ok(input.query().then(Step::Sample(Sample { lower, upper, with_replacement, seed: sample.seed })))
    }

    fn repartition_by(&mut self, by: &proto::RepartitionByExpression) -> Result<Query> {
        let count = by.num_partitions.map(count).transpose()?;
        let first = by.partition_exprs.first().map(decode::<proto::Expression>).transpose()?;
        let step = match first.and_then(|key| key.expr_type) {
            Some(ExprType::DirectShufflePartitionId(id)) => {
                Step::RepartitionById { id: self.term(&id.child)?, count: required(count, "number of partitions")? }
            }
            _ => Step::RepartitionBy { keys: self.terms(&by.partition_exprs)?, count },
        };
        Ok(self.relation(&by.input)?.then(step))
    }

    fn hint(&mut self, hint: &proto::Hint) -> Result<Query> {
        Ok(self
            .relation(&hint.input)?
            .then(Step::Hint { name: hint.name.as_str().into(), args: self.terms(&hint.parameters)? }))
    }

    fn unpivot(&mut self, unpivot: proto::Unpivot) -> Result<Query> {
        let values = unpivot.values.map(|values| self.terms(&values.values)).transpose()?;
        let each = |column: Term| UnpivotColumns { columns: vec![column], alias: None };
        let step = Step::Unpivot(Unpivot {
            ids: Some(self.terms(&unpivot.ids)?),
            values: values.map(|values| values.into_iter().map(each).collect()),
            variable_name: unpivot.variable_column_name.into(),
            value_names: vec![unpivot.value_column_name.into()],
            exclude_nulls: false,
        });
        Ok(self.relation(&unpivot.input)?.then(step))
    }

    /// The metrics are a query of their own, which runs after the action.
    fn observe(&mut self, observe: proto::CollectMetrics, plan_id: Option<i64>) -> Result<Query> {
        self.effects += 1;
        let input = self.frame(&observe.input)?;
        let metrics = input.group_by([]).agg(self.terms(&observe.metrics)?).checked().map_err(|mut error| {
            if error.condition == "MISSING_GROUP_BY" {
                error.condition = "INVALID_OBSERVED_METRICS.NON_AGGREGATE_FUNC_ARG_IS_ATTRIBUTE".to_owned();
            }
            error
        })?;
        if self.observations.iter().all(|known| known.plan_id != plan_id) {
            self.observations.push(Observation { name: observe.name, plan_id, metrics });
        }
        Ok(input.select([Term::star()]).query())
    }
}

fn count(partitions: i32) -> Result<usize> {
    let positive = usize::try_from(partitions).ok().filter(|count| *count > 0);
    positive
        .ok_or_else(|| error!(IllegalArgument, "", "The number of partitions must be above zero, not {partitions}."))
}

fn join_type(wire: join::JoinType) -> JoinType {
    match wire {
        join::JoinType::Inner | join::JoinType::Unspecified => JoinType::Inner,
        join::JoinType::FullOuter => JoinType::FullOuter,
        join::JoinType::LeftOuter => JoinType::LeftOuter,
        join::JoinType::RightOuter => JoinType::RightOuter,
        join::JoinType::LeftAnti => JoinType::LeftAnti,
        join::JoinType::LeftSemi => JoinType::LeftSemi,
        join::JoinType::Cross => JoinType::Cross,
    }
}
