-- Dates are ISO text; times are ISO text in UTC. Nothing that was published is ever deleted.

create table runs (
  id integer primary key,
  started_at text not null,
  finished_at text,
  through text not null,
  status text not null check (status in ('running', 'ok', 'failed')),
  version text not null
);

-- Small facts that one cycle leaves for the next, such as a provider's back-off.
create table marks (key text primary key, value text not null) without rowid;

create table calendars (code text primary key, edition text not null, close_hour real not null, sessions blob not null);

create table tracked_series (
  id integer primary key,
  system text not null,
  name text not null,
  origin text not null,
  title text,
  group_name text,
  status text not null default '',
  unique (system, name)
);

create table closes (
  series_id integer not null references tracked_series,
  date text not null,
  close real not null,
  log_return real not null,
  run_id integer not null,
  primary key (series_id, date)
) without rowid;

-- The earlier values of each close whose return was revised.
create table close_revisions (
  series_id integer not null references tracked_series,
  date text not null,
  close real not null,
  log_return real not null,
  run_id integer not null,
  replaced_in integer not null
);

create table findings (
  system text not null,
  series text not null,
  date text not null,
  kind text not null,
  text text not null,
  found_on text not null,
  cleared_on text,
  primary key (system, series, date, kind)
) without rowid;

create table methods (id integer primary key, version integer not null, settings text not null, unique (version, settings));

create table fits (
  id integer primary key,
  key text not null unique,
  system text not null,
  date text not null,
  members text not null
);

create table networks (
  fit_id integer not null references fits,
  position integer not null,
  receiver text not null,
  weights blob not null,
  primary key (fit_id, position)
);

create table readings (
  id integer primary key,
  system text not null,
  date text not null,
  version integer not null,
  snri real not null,
  level real not null,
  ratio real,
  percentile real,
  link_strength real not null,
  baseline real,
  link real not null,
  fading real not null,
  members integer not null,
  provisional integer not null,
  digest text not null,
  method_id integer not null references methods,
  fit_id integer not null references fits,
  run_id integer not null references runs,
  replaced_in integer references runs,
  unique (system, date, version)
);
create unique index current_readings on readings (system, date) where replaced_in is null;

create table member_readings (
  reading_id integer not null references readings,
  position integer not null,
  series text not null,
  evar real not null,
  teres real not null,
  sfi real not null,
  shi real not null,
  log_return real,
  volatility real,
  shock real,
  primary key (reading_id, position)
) without rowid;

-- JSON, so that plain SQL can read it. `slopes` is the receiver-by-source matrix, row by row, in
-- units of 1e-7. `system` maps measures to values, and `members` maps them to lists by position.
create table reading_details (
  reading_id integer primary key references readings,
  system text not null,
  reasons text not null,
  members text not null,
  slopes text not null
);

create table alert_changes (
  id text primary key,
  date text not null,
  system text not null,
  rule text not null,
  series text not null,
  severity text not null,
  state text not null check (state in ('firing', 'resolved')),
  headline text not null,
  detail text not null,
  measured text not null,
  built_in integer not null,
  announced integer not null,
  late integer not null,
  run_id integer not null references runs,
  withdrawn_in integer references runs,
  -- When a revision changes only the words, the old row is kept with "." and its version after the id.
  version integer not null default 1
);
create index alerts_by_rule on alert_changes (system, rule, series, date);

create table operator_actions (
  id integer primary key,
  action text not null check (action in ('ack', 'silence', 'resend')),
  target text,
  rule text,
  system text,
  until text,
  who text not null,
  why text not null,
  at text not null
);

create table messages (
  id text primary key,
  channel text not null,
  content text not null,
  briefing text,
  status text not null check (status in ('pending', 'sent', 'failed')),
  attempts integer not null default 0,
  recipients text not null default '{}',
  error text not null default '',
  created_at text not null,
  tried_at text,
  retry_at text,
  not_before text
);
create index unsent_messages on messages (status) where status != 'sent';

-- A row is written with its alert, and joins a message when that is put together.
create table outbox (
  id integer primary key,
  alert_id text not null,
  channel text not null,
  notice text not null,
  created_at text not null,
  message_id text references messages
);
create index outbox_by_alert on outbox (alert_id);
create index outbox_by_message on outbox (message_id);

-- Each *_versions view holds every version; the plain name holds the current one.

create view indices_versions as
select date, system, snri, level, ratio, percentile, link_strength, members, provisional, baseline,
  readings.version, methods.version as method_version, method_id, fit_id, run_id,
  replaced_in is null as is_current
from readings join methods on methods.id = method_id;

create view series_versions as
select date, r.system, series, evar, teres, sfi, shi, log_return, volatility, shock,
  group_name as "group", version, replaced_in is null as is_current
from readings r
cross join member_readings on reading_id = r.id
left join tracked_series t on t.system = r.system and t.name = series;

create view groups_versions as
select date, system, "group", sum(sfi) as sfi, sum(shi) as shi, count(*) as members, version, is_current
from series_versions where "group" is not null group by system, date, version, "group";

create view spillovers_versions as
select date, r.system, source.series as source, receiver.series as receiver,
  cell.value / 1e7 as slope, version, replaced_in is null as is_current
from readings r
cross join reading_details d on d.reading_id = r.id
cross join json_each(d.slopes) cell
cross join member_readings receiver on receiver.reading_id = r.id and receiver.position = cell.key / r.members
cross join member_readings source on source.reading_id = r.id and source.position = cell.key % r.members
where cell.key / r.members != cell.key % r.members;

create view network_versions as
select date, r.system, w.value as "window",
  json_extract(d.system, '$."' || w.value || '.mean_abs_corr"') as mean_abs_corr,
  json_extract(d.system, '$."' || w.value || '.density"') as density,
  json_extract(d.system, '$."' || w.value || '.degree_entropy"') as degree_entropy,
  json_extract(d.system, '$."' || w.value || '.giant_ratio"') as giant_ratio,
  json_extract(d.system, '$."' || w.value || '.eigenvalue"') as eigenvalue,
  json_extract(d.system, '$."' || w.value || '.eigenvalue_change"') as eigenvalue_change,
  version, replaced_in is null as is_current
from readings r cross join reading_details d on d.reading_id = r.id cross join json_each('["daily", "monthly"]') w;

create view crosschecks_versions as
select date, r.system, measure.key as measure, '' as series, measure.value as value,
  version, replaced_in is null as is_current
from readings r cross join reading_details d on d.reading_id = r.id cross join json_each(d.system) measure
where instr(measure.key, '.') = 0 and measure.value is not null
union all
select date, r.system, measure.key, m.series, cell.value, version, replaced_in is null
from readings r
cross join reading_details d on d.reading_id = r.id
cross join json_each(d.members) measure
cross join json_each(measure.value) cell
cross join member_readings m on m.reading_id = r.id and m.position = cell.key
where cell.value is not null;

create view indices as select * from indices_versions where is_current;
create view series as select * from series_versions where is_current;
create view "groups" as select * from groups_versions where is_current;
create view spillovers as select * from spillovers_versions where is_current;
create view network as select * from network_versions where is_current;
create view crosschecks as select * from crosschecks_versions where is_current;

create view prices as
select date, system, name as series, close, log_return, run_id from closes join tracked_series on id = series_id;

create view prices_versions as
select date, system, name as series, close, log_return, run_id,
  row_number() over (partition by series_id, date order by run_id) as version, is_current
from (
  select *, 1 as is_current from closes
  union all select series_id, date, close, log_return, run_id, 0 from close_revisions
) join tracked_series on id = series_id;

create view alerts_versions as
select substr(id, 1, 12) as id, date, system, rule, severity, state, series, headline, detail, late, built_in, version,
  withdrawn_in is null as is_current, rowid as sequence
from alert_changes;
create view alerts as select * from alerts_versions where is_current;

-- The last change of each alert, where that leaves it firing.
create view open_alerts as
select last.*, exists (
  select 1 from operator_actions where action = 'ack' and target = last.id
) as acknowledged
from (
  select *, row_number() over (partition by system, rule, series order by date desc, sequence desc) as recency
  from alerts
) last where recency = 1 and state = 'firing';

create view deliveries as
select o.id, o.alert_id as alert, o.channel, coalesce(m.status, 'pending') as status,
  coalesce(m.attempts, 0) as attempts, substr(o.created_at, 1, 10) as date,
  json_extract(o.notice, '$.system') as system, json_extract(o.notice, '$.kind') as kind,
  o.message_id as message, m.tried_at, m.error, m.recipients
from outbox o left join messages m on m.id = o.message_id;
