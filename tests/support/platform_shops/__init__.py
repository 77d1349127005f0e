"""Shops that answer as Shopify and WooCommerce do, with their catalogues and their faults.

shop = ShopifyShop(kettles(300))
site = shop.serve(web)
shop.articles[7].options[0].cents = 999
shop.fault, shop.fault_from = Fault.CUT, 2
"""

from tests.support.platform_shops.articles import Article, Option, kettles
from tests.support.platform_shops.shop import Fault
from tests.support.platform_shops.shopify import ShopifyShop
from tests.support.platform_shops.woocommerce import WooShop

SHOPS = {"shopify": ShopifyShop, "woocommerce": WooShop}

__all__ = ["SHOPS", "Article", "Fault", "Option", "ShopifyShop", "WooShop", "kettles"]
