<?xml version="1.0" encoding="UTF-8"?>
<!-- The URLs are relative so that the site works on any port. -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url><loc>/index.html</loc></url>
  <url><loc>/guide/starter.html</loc></url>
  <url><loc>/guide/dough.html</loc></url>
  <url><loc>/guide/oven.html</loc></url>
</urlset>
