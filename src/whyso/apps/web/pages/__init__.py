"""The pages, in the order of the menu. A further page is a module with a router, and one entry here."""

from whyso.apps.web.pages import author_tools, explore, interview, table
from whyso.apps.web.responses import Page

PAGES = (
    Page("Consult", "/", interview.router),
    Page("Explore", "/explore", explore.router),
    Page("Table", "/table", table.router),
    Page("Rules", "/rules", author_tools.rules),
    Page("Checks", "/checks", author_tools.checks),
    Page("API", "/developers", author_tools.developers),
)
