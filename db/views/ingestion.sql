CREATE OR REPLACE VIEW public.catalogue_problems AS
SELECT c.name AS collection, p.catalogue, p.problem, p.line, p.name, p.detail
FROM store.catalogue_problems p
JOIN store.collections c USING (collection_id);
