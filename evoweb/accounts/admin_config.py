"""Apart from the site's class, which cannot be imported until the apps are loaded."""

from django.contrib.admin.apps import AdminConfig


class Config(AdminConfig):
    default_site = "evoweb.accounts.admin_site.Site"
