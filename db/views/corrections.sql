CREATE OR REPLACE VIEW public.corrections AS
SELECT c.correction_id, c.figure_id, f.artwork_id, c.change ->> 'action' AS action, c.change ->> 'joint' AS joint,
       (c.change -> 'at' ->> 0)::real AS x, (c.change -> 'at' ->> 1)::real AS y,
       c.change ->> 'kind' AS kind, c.change ->> 'label' AS label, c.author, c.made_at, c.undone_at
FROM store.corrections c
JOIN store.figures f USING (figure_id);
