// Package tally has dots and a hyphen in its path.
package tally

type Sheet struct{ Rows, Sum int }

var Total Sheet

//go:noinline
func (sheet *Sheet) Add(amount int) { sheet.Sum += amount }
