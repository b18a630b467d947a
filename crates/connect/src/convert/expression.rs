//! Expressions.

use bytes::Bytes;
use firesteel_plan::expr::{CastMode, Direction, SubqueryKind};
use firesteel_plan::{ColumnId, Error, Result, fail};
use firesteel_proto::expression::cast::{CastToType, EvalMode};
use firesteel_proto::expression::sort_order::{NullOrdering, SortDirection};
use firesteel_proto::expression::window::window_frame::frame_boundary::Boundary;
use firesteel_proto::expression::window::window_frame::{FrameBoundary, FrameType};
use firesteel_proto::expression::{self as wire, ExprType};
use firesteel_proto::subquery_expression::SubqueryType;
use firesteel_proto::{Expression, SubqueryExpression};
use firesteel_session::attribute_name;
use firesteel_syntax::tree::{Alias, Bound, Frame, FunctionCall, Star, TableArgument, Window};
use firesteel_syntax::{Kind, Term, parse_data_type, parse_named_expression};

use super::types::metadata;
use super::{Converter, idents, pandas};
use crate::failure::{decode, invalid, required};

impl Converter<'_> {
    pub(super) fn term(&mut self, bytes: &Bytes) -> Result<Term> {
        let kind = required(decode::<Expression>(bytes)?.expr_type, "expression")?;
        self.nested(|this| this.convert_term(kind))
    }

    pub(super) fn terms(&mut self, expressions: &[Bytes]) -> Result<Vec<Term>> {
        expressions.iter().map(|expression| self.term(expression)).collect()
    }

    pub(super) fn optional_term(&mut self, bytes: &Bytes) -> Result<Option<Term>> {
        (!bytes.is_empty()).then(|| self.term(bytes)).transpose()
    }

    fn convert_term(&mut self, kind: ExprType) -> Result<Term> {
        use ExprType as E;
        Ok(match kind {
            E::Literal(literal) => self.literal(&literal)?,
            E::UnresolvedAttribute(attribute) => Term::leaf(Kind::Attribute {
                name: attribute_name(&attribute.unparsed_identifier)?,
                plan_id: attribute.plan_id,
                is_metadata: attribute.is_metadata_column(),
            }),
            E::UnresolvedFunction(call) => {
                let call = self.call(&call)?;
                pandas::expand(&call, &|aggregate| aggregate).unwrap_or(call)
            }
            E::CallFunction(call) => {
                let function = FunctionCall { name: self.name(&call.function_name)?, ..Default::default() };
                Term::new(Kind::Function(function), self.terms(&call.arguments)?)
            }
            E::ExpressionString(text) => parse_named_expression(&text.expression, &self.settings)
                .map_err(|error| error.in_sql(&text.expression))?,
            E::UnresolvedStar(star) => {
                let target = star.unparsed_target.as_deref().and_then(|target| target.strip_suffix(".*"));
                let target = target.map(attribute_name).transpose()?.unwrap_or_default();
                Term::leaf(Kind::Star(Star { target, plan_id: star.plan_id, ..Default::default() }))
            }
            E::UnresolvedRegex(regex) => regex_columns(&regex)?,
            E::Alias(alias) => self.alias(&alias)?,
            E::Cast(cast) => self.cast(cast)?,
            E::SortOrder(order) => self.sort_order(&order)?,
            E::LambdaFunction(lambda) => {
                let params = lambda.arguments.iter().map(|param| param.name_parts.join(".").into());
                self.term(&lambda.function)?.then(Kind::Lambda(params.collect()))
            }
            E::UnresolvedNamedLambdaVariable(variable) => Term::attribute(idents(&variable.name_parts)),
            E::Window(window) => self.window(window)?,
            E::UnresolvedExtractValue(extract) => {
                Term::new(Kind::Extract, vec![self.term(&extract.child)?, self.term(&extract.extraction)?])
            }
            E::UpdateFields(update) => {
                let args = [Some(self.term(&update.struct_expression)?), self.optional_term(&update.value_expression)?];
                Term::new(Kind::UpdateField(self.name(&update.field_name)?), args.into_iter().flatten().collect())
            }
            E::NamedArgumentExpression(named) => self.term(&named.value)?.then(Kind::NamedArgument(named.key.into())),
            E::CommonInlineUserDefinedFunction(function) => self.python_call(&function)?,
            E::SubqueryExpression(subquery) => self.subquery(subquery)?,
            E::DirectShufflePartitionId(_) => return Err(invalid("a partition id is not the key of a repartition")),
            E::MergeAction(_) => return Err(Error::not_built("MERGE")),
            E::TypedAggregateExpression(_) | E::Extension(_) => return Err(Error::not_built("JVM expressions")),
        })
    }

    fn call(&mut self, call: &wire::UnresolvedFunction) -> Result<Term> {
        let mut function = FunctionCall { distinct: call.is_distinct, ..Default::default() };
        let exists = |name: &str| self.spark.engine().library.find(name, &self.settings).is_some();
        let written = call.function_name.as_str();
        if pandas::MISSING.contains(&written) {
            return Err(Error::not_built(format_args!("{written}, of the pandas API,")));
        }
        function.name = if call.is_user_defined_function {
            self.name(written)?
        } else {
            // Some of PySpark's functions are hidden from SQL.
            let hidden = (!exists(written)).then(|| format!("${written}")).filter(|hidden| exists(hidden));
            function.is_operator = hidden.is_some();
            vec![hidden.as_deref().unwrap_or(written).into()]
        };
        Ok(Term::new(Kind::Function(function), self.terms(&call.arguments)?))
    }

    pub(super) fn alias(&mut self, alias: &wire::Alias) -> Result<Term> {
        let kind = match &alias.name[..] {
            [name] => Kind::Alias(Alias {
                name: name.as_str().into(),
                id: ColumnId::fresh(),
                metadata: metadata(alias.metadata.as_deref())?,
            }),
            names => Kind::MultiAlias(idents(names)),
        };
        Ok(self.term(&alias.expr)?.then(kind))
    }

    fn cast(&mut self, cast: wire::Cast) -> Result<Term> {
        let mode = match cast.eval_mode() {
            EvalMode::Unspecified => None,
            EvalMode::Legacy => Some(CastMode::Legacy),
            EvalMode::Ansi => Some(CastMode::Ansi),
            EvalMode::Try => Some(CastMode::Try),
        };
        let to = match required(cast.cast_to_type, "type")? {
            CastToType::Type(data_type) => self.data_type(&data_type)?,
            CastToType::TypeStr(text) => parse_data_type(&text, &self.settings).map_err(|error| error.in_sql(&text))?,
        };
        Ok(self.term(&cast.expr)?.then(Kind::Cast { to, mode }))
    }

    pub(super) fn sort_order(&mut self, order: &wire::SortOrder) -> Result<Term> {
        let descending = order.direction() == SortDirection::Descending;
        let nulls_first = match order.null_ordering() {
            NullOrdering::SortNullsUnspecified => !descending,
            stated => stated == NullOrdering::SortNullsFirst,
        };
        Ok(self.term(&order.child)?.sorted(Direction { descending, nulls_first }))
    }

    /// `args`, followed by partition keys and sort orders.
    fn with_keys(&mut self, mut args: Vec<Term>, partition: &[Bytes], order: &[wire::SortOrder]) -> Result<Vec<Term>> {
        args.extend(self.terms(partition)?);
        for key in order {
            args.push(self.sort_order(key)?);
        }
        Ok(args)
    }

    fn window(&mut self, window: wire::Window) -> Result<Term> {
        let call = match decode::<Expression>(&window.window_function)?.expr_type {
            Some(ExprType::UnresolvedFunction(call)) => self.call(&call)?,
            _ => self.term(&window.window_function)?,
        };
        let keys = self.with_keys(Vec::new(), &window.partition_spec, &window.order_spec)?;
        let frame = match window.frame_spec {
            None => None,
            Some(frame) => Some(Frame {
                by_range: frame.frame_type() == FrameType::Range,
                start: self.bound(frame.lower, Bound::UnboundedPreceding)?,
                end: self.bound(frame.upper, Bound::UnboundedFollowing)?,
            }),
        };
        let kind = Kind::Window(Window { partition_keys: window.partition_spec.len(), frame });
        let over = |call: Term| Term::new(kind.clone(), [&[call], &keys[..]].concat());
        Ok(pandas::expand(&call, &over).unwrap_or_else(|| over(call)))
    }

    fn bound(&mut self, bound: Option<FrameBoundary>, unbounded: Bound) -> Result<Bound> {
        Ok(match required(bound.and_then(|bound| bound.boundary), "frame boundary")? {
            Boundary::CurrentRow(_) => Bound::CurrentRow,
            Boundary::Unbounded(_) => unbounded,
            Boundary::Value(offset) => Bound::Offset(self.term(&offset)?),
        })
    }

    fn subquery(&mut self, subquery: SubqueryExpression) -> Result<Term> {
        let Some(plan) = self.references.get(&subquery.plan_id).cloned() else {
            let condition = "CANNOT_RESOLVE_DATAFRAME_COLUMN";
            fail!(Analysis, condition, "The plan of {name} was not sent with the query.", name = "a subquery");
        };
        let query = self.relation(&plan)?;
        let kind = match subquery.subquery_type() {
            SubqueryType::Scalar => SubqueryKind::Scalar,
            SubqueryType::Exists => SubqueryKind::Exists,
            SubqueryType::In => SubqueryKind::In,
            SubqueryType::Unknown => return Err(invalid("a subquery has no kind")),
            SubqueryType::TableArg => {
                let options = subquery.table_arg_options.unwrap_or_default();
                let (partition_keys, single_partition) =
                    (options.partition_spec.len(), options.with_single_partition());
                let keys = self.with_keys(Vec::new(), &options.partition_spec, &options.order_spec)?;
                return Ok(Term::new(Kind::Table(TableArgument { query, partition_keys, single_partition }), keys));
            }
        };
        Ok(Term::new(Kind::Subquery(kind, query), self.terms(&subquery.in_subquery_values)?))
    }
}

/// `colRegex` takes `` `pattern` `` or ``table.`pattern` ``, and otherwise a plain name.
fn regex_columns(regex: &wire::UnresolvedRegex) -> Result<Term> {
    let plan_id = regex.plan_id;
    let quoted = regex.col_name.strip_suffix('`').and_then(|text| match text.strip_prefix('`') {
        Some(pattern) => Some((None, pattern)),
        None => text.rsplit_once(".`").map(|(table, pattern)| (Some(table.into()), pattern)),
    });
    Ok(Term::leaf(match quoted {
        Some((table, pattern)) => Kind::Regex { pattern: pattern.into(), table, plan_id },
        None => Kind::Attribute { name: attribute_name(&regex.col_name)?, plan_id, is_metadata: false },
    }))
}
