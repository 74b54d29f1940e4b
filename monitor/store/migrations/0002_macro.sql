-- Where each macro series stands. `definition` names its source, so that values from two sources
-- never mix. `through` is the last cycle's date, and `checked` that of the last good pull.
create table macro_series (
  name text primary key,
  definition text not null,
  through text not null,
  spacing real not null,
  lag_days integer not null,
  checked text,
  failing_since text,
  digest text not null
) without rowid;

-- `seen` is empty for a value that is taken to have come on schedule, and otherwise the date on
-- which a late value or a revision was first seen.
create table macro_values (
  name text not null,
  definition text not null,
  date text not null,
  seen text not null,
  value real not null,
  primary key (name, definition, date, seen)
) without rowid;

-- Every vintage known so far. A value that is stored ahead of its lag stays out until that ends.
create view macro as
select date, name as series, value, max(date(date, lag_days || ' days'), seen) as known_from, seen
from macro_series join macro_values using (name, definition)
where date <= date(through, -lag_days || ' days') and seen <= through;
