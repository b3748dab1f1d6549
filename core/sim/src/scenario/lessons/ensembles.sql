WORKERS 4, 2, 2;
CREATE SOURCE clicks SPLITS 4 ROWS 200000 RATE 1000;

AT 0s CAPTION 'The source runs as four actors. Which worker each is on, and
  which vnodes it owns, is the fragment''s template.';
AT 4s CREATE MATERIALIZED VIEW per_page FROM clicks GROUP BY page;
AT 4s CAPTION 'The new view reads the source over a no-shuffle edge, actor
  to actor. That ties the two fragments into an ensemble, so the scan copies
  the source''s template.';
AT 8.5s CAPTION 'The aggregation sits behind a hash shuffle, so it is an
  ensemble of its own. It got a fresh template from the view''s settings:
  eight actors.';
AT 13s ALTER MATERIALIZED VIEW per_page SET PARALLELISM = 3;
AT 13s CAPTION 'Setting the view''s parallelism to 3 changes only the
  aggregation. The scan keeps four actors, because an ensemble follows the
  job of its entry fragment.';
AT 17s ALTER SOURCE clicks SET PARALLELISM = 2;
AT 17s CAPTION 'Setting the source''s parallelism to 2 moves the whole
  ensemble, including the scan that belongs to the view.';
RUN 22s;
