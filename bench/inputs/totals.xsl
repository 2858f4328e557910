<?xml version="1.0"?>
<!-- Groups orders by customer, and sorts and sums each group. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:key name="by-customer" match="order" use="@customer"/>
  <xsl:template match="/orders">
    <customers>
      <xsl:for-each select="order[generate-id() = generate-id(key('by-customer', @customer)[1])]">
        <xsl:sort select="@customer"/>
        <customer name="{@customer}" total="{sum(key('by-customer', @customer)/price)}">
          <xsl:for-each select="key('by-customer', @customer)">
            <xsl:sort select="price" data-type="number"/>
            <item><xsl:value-of select="translate(item, 'abc', 'ABC')"/></item>
          </xsl:for-each>
        </customer>
      </xsl:for-each>
    </customers>
  </xsl:template>
</xsl:stylesheet>
