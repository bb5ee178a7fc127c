from tools import feed, testdb

feed.require_current()
SITE_COLUMNS = testdb.columns()
