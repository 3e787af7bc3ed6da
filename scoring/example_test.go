package scoring_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/ballast-risk/ballast/scoring"
)

func Example() {
	card, err := scoring.Load("testdata/model.json")
	if err != nil {
		log.Fatal(err)
	}
	result, err := card.Score(scoring.Record{
		"loan_id": "A-17", "amount": 9000, "purpose": "car", "housing": "rent", "income": 31000, "employed_years": nil,
		"history_years": 6, "dti": 45.5, "utilisation": 80, "late_30": 0, "inquiries": 2,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: PD %.3f, %.0f points\n", result.ID, result.Prediction, result.Score)
	fmt.Println(result.Reasons[0].Text)
	// Output:
	// A-17: PD 0.167, 533 points
	// Debt is high for the income
}

func ExampleFollow() {
	champion, err := scoring.Follow(context.Background(), scoring.Config{
		Server: "https://ballast.example.com", Token: os.Getenv("BALLAST_TOKEN"), Model: "consumer-pd",
	})
	if err != nil {
		log.Fatal(err)
	}
	defer champion.Close()

	result, err := champion.Score(scoring.Record{"dti": 45.5, "purpose": "car"})
	if input, ok := errors.AsType[*scoring.InputError](err); ok {
		fmt.Println("Mend the field", input.Faults[0].Field)
	} else if err != nil {
		fmt.Println("No model may decide now, so refer the application:", err)
	} else {
		fmt.Println(result.Version, result.Score)
	}
}
