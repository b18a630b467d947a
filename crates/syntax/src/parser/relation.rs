//! The FROM clause.

use firesteel_plan::logical::JoinType;
use firesteel_plan::sources::Options;
use firesteel_plan::{Error, Result, error, fail};

use super::Parser;
use super::expression::row_items;
use super::query::with_alias;
use crate::lexer::Token;
use crate::tree::{Generate, JoinCriteria, Pivot, Sample, Unpivot, UnpivotColumns};
use crate::{Kind, Query, Step, Term};

const JOIN_TYPES: [(&str, JoinType); 13] = [
    ("JOIN", JoinType::Inner),
    ("INNER JOIN", JoinType::Inner),
    ("CROSS JOIN", JoinType::Cross),
    ("LEFT JOIN", JoinType::LeftOuter),
    ("LEFT OUTER JOIN", JoinType::LeftOuter),
    ("RIGHT JOIN", JoinType::RightOuter),
    ("RIGHT OUTER JOIN", JoinType::RightOuter),
    ("FULL JOIN", JoinType::FullOuter),
    ("FULL OUTER JOIN", JoinType::FullOuter),
    ("SEMI JOIN", JoinType::LeftSemi),
    ("LEFT SEMI JOIN", JoinType::LeftSemi),
    ("ANTI JOIN", JoinType::LeftAnti),
    ("LEFT ANTI JOIN", JoinType::LeftAnti),
];

impl Parser<'_> {
    /// What follows the word FROM. A comma binds no looser than JOIN, unless a setting says so.
    pub(super) fn relations(&mut self) -> Result<Query> {
        let joins_first = self.settings.ansi() && self.settings.flag("spark.sql.ansi.relationPrecedence", false);
        let mut query = self.relation()?;
        while self.eat(",") {
            let step = match self.eat_lateral()? {
                true => Step::LateralJoin { join_type: JoinType::Inner, condition: None },
                false => Step::Join { join_type: JoinType::Inner, criteria: JoinCriteria::None },
            };
            let right = if joins_first { self.relation()? } else { self.relation_primary()? };
            query = self.relation_extensions(Query::new(step, vec![query, right]))?;
        }
        let has_views = self.at("LATERAL VIEW");
        query = self.lateral_views(query)?;
        if has_views && self.at("PIVOT|UNPIVOT") {
            let clause = self.peek(0).text.to_uppercase();
            fail!(Parse, &format!("NOT_ALLOWED_IN_FROM.LATERAL_WITH_{clause}"), "{clause} cannot follow LATERAL VIEW.");
        }
        Ok(query)
    }

    fn relation(&mut self) -> Result<Query> {
        self.eat_lateral()?;
        let first = self.relation_primary()?;
        self.relation_extensions(first)
    }

    fn eat_lateral(&mut self) -> Result<bool> {
        if !self.eat("LATERAL") {
            return Ok(false);
        }
        let is_function = self.is_identifier(0) && (self.peek(1).is("(") || self.peek(3).is("(")) && !self.at("VALUES");
        if !(is_function || (self.at("(") && self.is_query(1))) {
            fail!(
                Parse,
                "INVALID_SQL_SYNTAX.LATERAL_WITHOUT_SUBQUERY_OR_TABLE_VALUED_FUNC",
                "LATERAL must be followed by a subquery or a table function."
            );
        }
        Ok(true)
    }

    pub(super) fn at_join(&self) -> bool {
        self.at("NATURAL|ASOF") || JOIN_TYPES.iter().any(|(pattern, _)| self.at(pattern))
    }

    fn relation_extensions(&mut self, mut query: Query) -> Result<Query> {
        loop {
            query = if self.at_join() {
                self.join(query)?
            } else if self.at("PIVOT|UNPIVOT") {
                self.pivot_or_unpivot(query)?
            } else {
                return Ok(query);
            };
        }
    }

    pub(super) fn join(&mut self, left: Query) -> Result<Query> {
        if self.at("ASOF") {
            return Err(Error::not_built("ASOF JOIN"));
        }
        let (start, natural) = (self.position, self.eat("NATURAL"));
        let join_type = self.choose(&JOIN_TYPES).ok_or_else(|| self.unexpected())?;
        let lateral = self.eat_lateral()?;
        let right = self.relation_primary()?;
        if self.at("APPROX|EXACT NEAREST") || self.at("NEAREST") {
            return Err(Error::not_built("NEAREST BY joins in SQL"));
        }
        let incompatible = |first: &str, second: &str| {
            let condition = "INCOMPATIBLE_JOIN_TYPES";
            error!(
                Parse,
                condition,
                "A join cannot be both {joinType1} and {joinType2}.",
                joinType1 = first,
                joinType2 = second
            )
        };
        let criteria = match natural {
            true if lateral => return Err(incompatible("LATERAL", "NATURAL")),
            true if join_type == JoinType::Cross => return Err(incompatible("NATURAL", "CROSS")),
            true => JoinCriteria::Natural,
            false if self.eat("ON") => JoinCriteria::On(self.expression()?),
            false if self.eat("USING") => JoinCriteria::Using(self.identifiers()?),
            false => JoinCriteria::None,
        };
        let step = if lateral { lateral_join(join_type, criteria)? } else { Step::Join { join_type, criteria } };
        Ok(Query::new(step, vec![left, right]).at(self.span_from(start)))
    }

    pub(super) fn relation_primary(&mut self) -> Result<Query> {
        let start = self.position;
        if self.at("VALUES") && self.is_query(0) {
            return self.inline_table();
        }
        let (query, is_subquery) = if self.at("(") {
            let is_subquery = self.is_query(1) && !self.joins_values();
            (
                self.parenthesized(|parser| if is_subquery { parser.query() } else { parser.nested(Self::relation) })?,
                is_subquery,
            )
        } else {
            (self.named_relation()?.at(self.span_from(start)), false)
        };
        // A table's alias lies below its sample, and a subquery's above.
        let is_function = matches!(query.step(), Step::TableFunction { .. });
        let mut sample = if is_function { None } else { self.sample()? };
        let is_table = matches!(query.step(), Step::Table { .. });
        let query = sample.take_if(|_| !is_table).into_iter().fold(query, apply_sample);
        let query = match self.table_alias()? {
            Some((name, columns)) => with_alias(query, name, columns),
            None if is_subquery => query.then(Step::Alias(vec!["__auto_generated_subquery_name".into()])),
            None => query,
        };
        Ok(sample.into_iter().fold(query, apply_sample))
    }

    /// Whether the parentheses that come next hold `VALUES ... JOIN ...`, which is not a query.
    fn joins_values(&self) -> bool {
        let mut inside =
            self.same_level(1).take_while(|ahead| *ahead < self.after_group(0)).map(|ahead| self.peek(ahead));
        let decides = |token: &Token| token.is("JOIN|SELECT|FROM") || token.is("|>");
        self.peek(1).is("VALUES") && inside.find(decides).is_some_and(|token| token.is("JOIN"))
    }

    fn named_relation(&mut self) -> Result<Query> {
        if self.at("STREAM|JSON_TABLE (") {
            return Err(Error::not_built(self.peek(0).text.to_uppercase()));
        }
        let name = self.reference()?;
        if self.at("(") {
            let args = self.group_or_empty(Self::argument)?;
            if matches!(&name[..], [only] if only.eq_ignore_ascii_case("unnest")) && !args.is_empty() {
                return Ok(unnest(args, self.eat("WITH ORDINALITY")));
            }
            return Ok(Query::leaf(Step::TableFunction { name, args }));
        }
        if self.matches(usize::from(self.at("FOR")), "VERSION|SYSTEM_VERSION|TIMESTAMP|SYSTEM_TIME AS OF") {
            return Err(Error::not_built("time travel"));
        }
        Ok(Query::leaf(Step::Table { name, options: self.table_options()? }))
    }

    /// `WITH (key = value, ...)` after a table's name.
    pub(super) fn table_options(&mut self) -> Result<Options> {
        let options = if self.at("WITH (") && self.eat("WITH") { self.properties()? } else { Vec::new() };
        Ok(options.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect())
    }

    pub(super) fn inline_table(&mut self) -> Result<Query> {
        let start = self.position;
        self.expect("VALUES")?;
        let rows = self.list(|parser| parser.expression().map(row_items))?;
        let (alias, mut names) =
            self.table_alias()?.map_or((None, Vec::new()), |(name, columns)| (Some(name), columns));
        if names.is_empty() {
            names = (1..=rows[0].len()).map(|position| format!("col{position}").into()).collect();
        }
        let values = Query::leaf(Step::Values { names, rows }).at(self.span_from(start));
        Ok(alias.into_iter().fold(values, |values, name| values.then(Step::Alias(vec![name]))))
    }

    /// A `Sample`, or a `LocalLimit` for a number of rows.
    pub(super) fn sample(&mut self) -> Result<Option<Step>> {
        if self.at("TABLESAMPLE SYSTEM") {
            return Err(Error::not_built("TABLESAMPLE SYSTEM"));
        }
        if !self.eat("TABLESAMPLE (") && !self.eat("TABLESAMPLE BERNOULLI (") {
            return Ok(None);
        }
        let mut step = self.sample_size()?;
        self.expect(")")?;
        let seed = self.after("REPEATABLE", |parser| parser.parenthesized(Self::integer))?;
        if let Step::Sample(sample) = &mut step {
            sample.seed = seed;
        }
        Ok(Some(step))
    }

    fn sample_size(&mut self) -> Result<Step> {
        let unsupported = |what| error!(Parse, "_LEGACY_ERROR_TEMP_0015", "TABLESAMPLE cannot take {msg}.", msg = what);
        let fraction = if self.at(")") {
            fail!(Parse, "_LEGACY_ERROR_TEMP_0014", "TABLESAMPLE needs a size.");
        } else if self.eat("BUCKET") {
            let share = self.integer::<u32>()?;
            self.expect("OUT OF")?;
            let fraction = f64::from(share) / f64::from(self.integer::<u32>()?);
            if self.at("ON") {
                return Err(unsupported("BUCKET ... ON"));
            }
            fraction
        } else if self.same_level(0).take(3).any(|ahead| self.peek(ahead).is("PERCENT")) {
            let percent = self.constant_text()?.and_then(|text| text.parse::<f64>().ok());
            self.expect("PERCENT")?;
            percent.ok_or_else(|| self.unexpected())? / 100.0
        } else {
            let rows = self.expression()?;
            return if self.eat("ROWS") { Ok(Step::LocalLimit(rows)) } else { Err(unsupported("a size in bytes")) };
        };
        if !(-1e-6..=1.0 + 1e-6).contains(&fraction) {
            fail!(
                Parse,
                "INVALID_TABLESAMPLE_FRACTION",
                "The fraction {fraction} is not between 0 and 1.",
                fraction = fraction
            );
        }
        Ok(Step::Sample(Sample { lower: 0.0, upper: fraction, with_replacement: false, seed: None }))
    }

    pub(super) fn lateral_views(&mut self, mut query: Query) -> Result<Query> {
        while self.eat("LATERAL VIEW") {
            let (outer, start) = (self.eat("OUTER"), self.position);
            let name = self.name()?;
            let generator = self.call(name)?.at(self.span_from(start));
            let has_qualifier = !(self.at("AS") && self.is_identifier(1));
            let qualifier =
                has_qualifier.then(|| self.identifier()).transpose()?.map(|name| name.to_lowercase().into());
            let has_names = self.eat("AS") || (self.at_bare_alias() && !self.at("PIVOT|UNPIVOT"));
            let names = if has_names { self.list(Self::identifier)? } else { Vec::new() };
            query = query.then(Step::Generate(Generate { generator, outer, qualifier, names }));
        }
        Ok(query)
    }

    pub(super) fn pivot_or_unpivot(&mut self, input: Query) -> Result<Query> {
        let step = if self.eat("PIVOT") { Step::Pivot(self.parenthesized(Self::pivot)?) } else { self.unpivot()? };
        let query = input.then(step);
        let is_aliased =
            self.eat("AS") || (self.at_bare_alias() && !self.at_join() && !self.at("PIVOT|UNPIVOT|ON|USING"));
        Ok(if is_aliased { query.then(Step::Alias(vec![self.new_identifier()?])) } else { query })
    }

    fn pivot(&mut self) -> Result<Pivot> {
        let aggregates = self.list(Self::named_expression)?;
        self.expect("FOR")?;
        let mut columns = self.list_or_group(|parser| Ok(Term::attribute(vec![parser.new_identifier()?])))?;
        let column = if columns.len() == 1 { columns.remove(0) } else { Term::operator("row", columns) };
        self.expect("IN")?;
        Ok(Pivot { grouping: None, column, values: self.group(Self::named_expression)?, aggregates })
    }

    fn unpivot(&mut self) -> Result<Step> {
        self.expect("UNPIVOT")?;
        let exclude_nulls = self.choose(&[("INCLUDE NULLS", false), ("EXCLUDE NULLS", true)]).unwrap_or(true);
        self.parenthesized(|parser| {
            let several = parser.at("(");
            let value_names = if several { parser.identifiers()? } else { vec![parser.identifier()?] };
            parser.expect("FOR")?;
            let variable_name = parser.identifier()?;
            parser.expect("IN")?;
            let values = parser.group(|parser| {
                let names = if several { parser.group(Self::name)? } else { vec![parser.name()?] };
                let alias =
                    (parser.eat("AS") || parser.is_identifier(0)).then(|| parser.new_identifier()).transpose()?;
                Ok(UnpivotColumns { columns: names.into_iter().map(Term::attribute).collect(), alias })
            })?;
            Ok(Step::Unpivot(Unpivot { ids: None, values: Some(values), variable_name, value_names, exclude_nulls }))
        })
    }
}

/// The elements of arrays side by side, with NULLs where an array is shorter than another.
fn unnest(mut arrays: Vec<Term>, with_ordinality: bool) -> Query {
    let column = |name: &str| Term::attribute(vec![name.into()]);
    let (rows, mut list) = if arrays.len() == 1 {
        (arrays.remove(0), vec![column("col")])
    } else {
        let field = |at: usize| Term::new(Kind::Extract, vec![column("col"), Term::literal(at.to_string())]);
        let list = (0..arrays.len()).map(|at| field(at).alias(format!("col{at}"))).collect();
        let or_empty = |array| Term::operator("coalesce", vec![array, Term::operator("array", Vec::new())]);
        (Term::operator("arrays_zip", arrays.into_iter().map(or_empty).collect()), list)
    };
    list.extend(
        with_ordinality.then(|| Term::operator("+", vec![column("pos"), Term::literal(1i64)]).alias("ordinality")),
    );
    Query::leaf(Step::TableFunction { name: vec!["posexplode".into()], args: vec![rows] }).then(Step::Project(list))
}

pub(super) fn apply_sample(input: Query, sample: Step) -> Query {
    match sample {
        Step::LocalLimit(rows) => input.limit(rows),
        sample => input.then(sample),
    }
}

fn lateral_join(join_type: JoinType, criteria: JoinCriteria) -> Result<Step> {
    let condition = match criteria {
        JoinCriteria::On(condition) => Some(condition),
        JoinCriteria::None => None,
        _ => fail!(Parse, "UNSUPPORTED_FEATURE.LATERAL_JOIN_USING", "A LATERAL join cannot have USING."),
    };
    if !matches!(join_type, JoinType::Inner | JoinType::Cross | JoinType::LeftOuter) {
        let written = JOIN_TYPES.iter().rfind(|(_, other)| *other == join_type).map_or("", |(pattern, _)| pattern);
        let written = written.trim_end_matches(" JOIN");
        fail!(Parse, "INVALID_LATERAL_JOIN_TYPE", "A {joinType} join cannot be LATERAL.", joinType = written);
    }
    Ok(Step::LateralJoin { join_type, condition })
}
