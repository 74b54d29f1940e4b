-- The frozen versions of the early-warning model. Each one's file is models/<id>.json.
create table models (
  id text primary key,
  created_at text not null,
  trained_through text not null,
  reason text not null check (reason in ('first', 'manual', 'quarterly')),
  family text not null,
  recipe text not null,
  threshold real not null,
  checksum text not null,
  record text not null,
  comparison text not null
);

-- The last row names the live model. `who` is null when no person approved it.
create table promotions (
  id integer primary key,
  model text not null references models,
  at text not null,
  who text,
  why text not null
);

-- `model` is the version that scored the day or, for a walk-forward score, that was trained with it.
-- `output` is `base_value` plus the SHAP values, in `shap_unit`.
create table score_records (
  id integer primary key,
  date text not null,
  version integer not null,
  system text not null,
  model text not null references models,
  origin text not null check (origin in ('live', 'walk_forward')),
  family text not null,
  probability real not null,
  provisional integer not null,
  month_end integer not null,
  threshold real not null,
  base_rate real not null,
  base_value real not null,
  output real not null,
  shap_unit text not null,
  uncalibrated real not null,
  return_below real,
  volatility_above real,
  event text not null,
  biases text not null,
  outcome integer,
  run_id integer not null references runs,
  replaced_in integer references runs,
  unique (date, version)
);
create unique index current_scores on score_records (date) where replaced_in is null;

-- A null `value` was missing, and imputed.
create table score_inputs (
  score_id integer not null references score_records,
  position integer not null,
  feature text not null,
  title text not null,
  unit text not null,
  value real,
  shap real not null,
  outside_range integer not null,
  primary key (score_id, position)
) without rowid;

-- Why a day has no score. The row goes when the day is scored after all.
create table score_refusals (date text primary key, reason text not null) without rowid;

create view scores_versions as
select date, probability, provisional, model, origin, system, family, month_end, threshold, base_rate,
  base_value, output, shap_unit, uncalibrated, outcome, version, replaced_in is null as is_current
from score_records;

create view attributions_versions as
select date, feature, value, shap, system, title, unit, shap_unit, outside_range, version,
  replaced_in is null as is_current
from score_records cross join score_inputs on score_id = id;

create view scores as select * from scores_versions where is_current;
create view attributions as select * from attributions_versions where is_current;
