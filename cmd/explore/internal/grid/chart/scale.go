package chart

import "math"

// A scale maps values to pixels, logarithmically.
type scale struct{ least, most, from, to float64 }

func (s scale) at(value float64) float64 {
	return s.from + (s.to-s.from)*math.Log(max(value, s.least)/s.least)/math.Log(s.most/s.least)
}

// round gives the i-th of ..., 0.5, 1, 2, 5, 10, ..., where 1 is the 0th.
func round(i int) float64 {
	decade := int(math.Floor(float64(i) / 3))
	return [...]float64{1, 2, 5}[i-3*decade] * math.Pow10(decade)
}

const lowestRound = -3 // 0.1

// roundScale spans the values, from one round number to another.
func roundScale(values []float64, from, to float64) scale {
	low, high := 0, 1
	for _, value := range values {
		for low > lowestRound && round(low) > value {
			low--
		}
		for round(high) < value {
			high++
		}
	}
	return scale{round(low), round(high), from, to}
}

func (s scale) ticks() (ticks []float64) {
	for i := lowestRound; round(i) <= s.most; i++ {
		if round(i) >= s.least {
			ticks = append(ticks, round(i))
		}
	}
	return ticks
}

// spread moves rising positions at least gap apart and between two limits. A crowd is centred on where its members
// want to be.
func spread(wanted []float64, gap, least, most float64) (placed []float64) {
	type crowd struct{ sum, size float64 }
	first := func(c crowd) float64 {
		return max(least, min(c.sum/c.size-(c.size-1)*gap/2, most-(c.size-1)*gap))
	}
	var crowds []crowd
	for _, position := range wanted {
		next := crowd{position, 1}
		for len(crowds) > 0 {
			last := crowds[len(crowds)-1]
			if first(last)+last.size*gap <= first(next) {
				break
			}
			crowds = crowds[:len(crowds)-1]
			next = crowd{last.sum + next.sum, last.size + next.size}
		}
		crowds = append(crowds, next)
	}
	for _, c := range crowds {
		for i := range int(c.size) {
			placed = append(placed, first(c)+float64(i)*gap)
		}
	}
	return placed
}
