// Package browser tests the saved page and the live one in Chromium.
package browser
